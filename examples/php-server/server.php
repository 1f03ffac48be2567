<?php
// A small tool server that needs nothing but PHP 8.1. See docs/upstreams.md.

declare(strict_types=1);

// Standard output is for messages alone.
ini_set('display_errors', 'stderr');

final class ToolError extends Exception
{
}

function send(array $message): void
{
    echo json_encode(['jsonrpc' => '2.0'] + $message, JSON_THROW_ON_ERROR), "\n";
}

function tool(string $name, string $description, array $strings, bool $reads): array
{
    // As an object: PHP would write an empty map as a list.
    $properties = (object) array_fill_keys($strings, ['type' => 'string']);
    return [
        'name' => $name,
        'description' => $description,
        'inputSchema' => ['type' => 'object', 'properties' => $properties, 'required' => $strings],
        'annotations' => ['readOnlyHint' => $reads, 'openWorldHint' => false],
    ];
}

function text(string $text): array
{
    return ['content' => [['type' => 'text', 'text' => $text]]];
}

final class Notes
{
    private array $notes = [];

    public function list(): array
    {
        return [
            tool('remember', 'Keep a note for as long as the server runs.', ['title', 'text'], false),
            tool('recall', 'Read a note.', ['title'], true),
            tool('count_words', 'Count the words of each note.', [], true),
        ];
    }

    public function call(array $params): array
    {
        $string = fn (string $key): string => is_string($params['arguments'][$key] ?? null)
            ? $params['arguments'][$key]
            : throw new ToolError("'$key' must be a string");
        try {
            return match ($params['name']) {
                'remember' => $this->remember($string('title'), $string('text')),
                'recall' => $this->recall($string('title')),
                'count_words' => $this->countWords($params['_meta']['progressToken'] ?? null),
            };
        } catch (ToolError $error) {
            return text($error->getMessage()) + ['isError' => true];
        }
    }

    private function remember(string $title, string $text): array
    {
        $this->notes[$title] = $text;
        return text("kept '$title'");
    }

    private function recall(string $title): array
    {
        return text($this->notes[$title] ?? throw new ToolError("there is no note '$title'"));
    }

    private function countWords(string|int|null $token): array
    {
        $counts = [];
        foreach ($this->notes as $title => $text) {
            $counts[$title] = preg_match_all('/\S+/u', $text);
            if ($token !== null) {
                $step = ['progress' => count($counts), 'total' => count($this->notes)];
                send(['method' => 'notifications/progress', 'params' => $step + ['progressToken' => $token]]);
            }
        }
        return text(json_encode((object) $counts)) + ['structuredContent' => (object) $counts];
    }
}

$notes = new Notes();
while (($line = fgets(STDIN)) !== false) {
    $request = json_decode($line, true);
    if (!isset($request['id'], $request['method'])) {
        continue;
    }
    try {
        $reply = ['result' => match ($request['method']) {
            'initialize' => [
                'protocolVersion' => '2025-11-25',
                'capabilities' => ['tools' => new stdClass()],
                'serverInfo' => ['name' => 'notes', 'version' => '1'],
            ],
            'ping' => new stdClass(),
            'tools/list' => ['tools' => $notes->list()],
            'tools/call' => $notes->call($request['params']),
        }];
    } catch (UnhandledMatchError) {
        $code = $request['method'] === 'tools/call' ? -32602 : -32601;
        $reply = ['error' => ['code' => $code, 'message' => 'no such method or tool']];
    }
    send(['id' => $request['id']] + $reply);
}
