<?php
// The tool server on standard input and output. It needs nothing but PHP 8.1. See docs/reference/upstreams.md.

declare(strict_types=1);

if (PHP_SAPI !== 'cli') {
    http_response_code(404);
    exit;
}

// Standard output is for messages alone.
ini_set('display_errors', 'stderr');

require __DIR__ . '/notes.php';

$server = notes_server(new Notes());
$send = function (array $message): void {
    echo encode($message), "\n";
};
while (($line = fgets(STDIN)) !== false) {
    if (trim($line) !== '' && ($reply = $server->handle($line, $send))) {
        $send($reply);
    }
}
