<?php
// MCP without a transport, in both eras: a message's text goes in, and a reply comes out.

declare(strict_types=1);

const STATELESS = '2026-07-28';
const HANDSHAKES = ['2025-11-25', '2025-06-18'];
const META = 'io.modelcontextprotocol/';

/** A tool has failed, and the model is told why. */
final class ToolError extends Exception
{
}

/** A request cannot be carried out. Its code is JSON-RPC's. */
final class RpcError extends Exception
{
    public function __construct(int $code, string $message, public readonly ?array $data = null)
    {
        parent::__construct($message, $code);
    }
}

final class Tool
{
    /**
     * $strings names the arguments, all of which are required. $run gets them in that order, and then
     * a function that reports progress. It returns text, or an object as structured content.
     */
    public function __construct(
        public readonly string $name,
        public readonly string $description,
        public readonly array $strings,
        public readonly bool $readOnly,
        public readonly Closure $run,
    ) {
    }

    public function describe(): array
    {
        // As an object: PHP would write an empty map as a list.
        $properties = (object) array_fill_keys($this->strings, ['type' => 'string']);
        return [
            'name' => $this->name,
            'description' => $this->description,
            'inputSchema' => ['type' => 'object', 'properties' => $properties, 'required' => $this->strings],
            'annotations' => ['readOnlyHint' => $this->readOnly, 'openWorldHint' => false],
        ];
    }

    public function call(mixed $arguments, Closure $progress): array
    {
        $read = fn (string $key): string => is_string($arguments[$key] ?? null)
            ? $arguments[$key]
            : throw new ToolError("'$key' must be a string");
        try {
            $value = ($this->run)(...[...array_map($read, $this->strings), $progress]);
        } catch (ToolError $error) {
            return self::text($error->getMessage()) + ['isError' => true];
        }
        return is_string($value) ? self::text($value) : self::text(encode($value)) + ['structuredContent' => $value];
    }

    private static function text(string $text): array
    {
        return ['content' => [['type' => 'text', 'text' => $text]]];
    }
}

function encode(array|object $value): string
{
    return json_encode($value, JSON_THROW_ON_ERROR | JSON_UNESCAPED_SLASHES | JSON_INVALID_UTF8_SUBSTITUTE);
}

/** The revision that a stateless request names; null for one that follows a handshake. */
function revision_of(array $request): mixed
{
    return $request['params']['_meta'][META . 'protocolVersion'] ?? null;
}

final class Server
{
    /** @param Tool[] $tools */
    public function __construct(private readonly string $name, private readonly array $tools)
    {
    }

    /**
     * The reply to a message, or null if it takes none. $notify sends a notification at once. $check
     * sees a request first, and may throw an RpcError.
     */
    public function handle(string $text, Closure $notify, ?Closure $check = null): ?array
    {
        $request = json_decode($text, true);
        $unreadable = json_last_error() !== JSON_ERROR_NONE;
        $id = is_string($request['id'] ?? null) || is_int($request['id'] ?? null) ? $request['id'] : null;
        try {
            if ($unreadable) {
                throw new RpcError(-32700, 'the message is not JSON');
            }
            if (!is_string($request['method'] ?? null) || !is_array($request['params'] ?? [])) {
                throw new RpcError(-32600, 'the message is no request; send one at a time');
            }
            if ($id === null) {
                return null;
            }
            $check?->__invoke($request);
            $reply = ['result' => (object) $this->answer($request, $notify)];
        } catch (RpcError $error) {
            $details = $error->data ? ['data' => $error->data] : [];
            $reply = ['error' => ['code' => $error->getCode(), 'message' => $error->getMessage()] + $details];
        } catch (Throwable $error) {
            error_log((string) $error);
            $reply = ['error' => ['code' => -32603, 'message' => 'the server failed; see its error log']];
        }
        return ['jsonrpc' => '2.0', 'id' => $id] + $reply;
    }

    private function answer(array $request, Closure $notify): array
    {
        $params = $request['params'] ?? [];
        $revision = revision_of($request);
        if ($revision !== null && $revision !== STATELESS) {
            throw new RpcError(-32022, 'unsupported revision', ['supported' => [STATELESS], 'requested' => $revision]);
        }
        $stateless = $revision !== null;
        $info = ['name' => $this->name, 'version' => '1'];
        $offer = ['capabilities' => ['tools' => new stdClass()]];
        $cache = $stateless ? ['ttlMs' => 0, 'cacheScope' => 'private'] : [];
        $asked = $params['protocolVersion'] ?? null;
        $result = match ([$request['method'], $stateless]) {
            ['initialize', false] => $offer + [
                'protocolVersion' => in_array($asked, HANDSHAKES, true) ? $asked : HANDSHAKES[0],
                'serverInfo' => $info,
            ],
            ['ping', false] => [],
            ['server/discover', true] => $offer + $cache + ['supportedVersions' => [STATELESS]],
            ['tools/list', $stateless] => $cache + ['tools' => array_map(fn ($tool) => $tool->describe(), $this->tools)],
            ['tools/call', $stateless] => $this->call($params, $notify),
            default => throw new RpcError(-32601, 'there is no such method'),
        };
        return $result + ($stateless ? ['resultType' => 'complete', '_meta' => [META . 'serverInfo' => $info]] : []);
    }

    private function call(array $params, Closure $notify): array
    {
        $token = $params['_meta']['progressToken'] ?? null;
        $progress = function (int $done, int $total) use ($token, $notify): void {
            if ($token !== null) {
                $step = ['progressToken' => $token, 'progress' => $done, 'total' => $total];
                $notify(['jsonrpc' => '2.0', 'method' => 'notifications/progress', 'params' => $step]);
            }
        };
        foreach ($this->tools as $tool) {
            if ($tool->name === ($params['name'] ?? null)) {
                return $tool->call($params['arguments'] ?? [], $progress);
            }
        }
        throw new RpcError(-32602, 'there is no such tool');
    }
}
