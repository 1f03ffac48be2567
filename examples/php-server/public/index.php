<?php
// The tool server for hosting that has PHP 8.1 and nothing else. See docs/reference/upstreams.md.

declare(strict_types=1);

$folder = dirname(__DIR__);
require "$folder/http.php";
require "$folder/notes.php";

// What an editor put around the PHP, such as a byte order mark, must not reach the client.
ob_start();
$token = is_file("$folder/token.php") ? require "$folder/token.php" : getenv('NOTES_TOKEN');
ob_end_clean();

serve_http(notes_server(new Notes("$folder/data.php")), is_string($token) ? $token : '');
