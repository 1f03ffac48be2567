<?php
// Streamable HTTP without sessions: each POST carries one message and a token.

declare(strict_types=1);

require_once __DIR__ . '/mcp.php';

const MAX_BODY_BYTES = 1 << 20;
const MIN_TOKEN_LENGTH = 20;

/** Some Apache set-ups hand a header on only under the second name. */
function request_header(string $name): ?string
{
    $key = 'HTTP_' . strtoupper(strtr($name, '-', '_'));
    return ($_SERVER[$key] ?? '') ?: ($_SERVER["REDIRECT_$key"] ?? '') ?: null;
}

function refuse(int $status, string $why, string ...$headers): never
{
    array_map(header(...), ['Content-Type: text/plain; charset=utf-8', ...$headers]);
    http_response_code($status);
    exit("$why\n");
}

/** A client that forges the proxy's header exposes nobody's token but its own. */
function is_private_connection(): bool
{
    return !in_array($_SERVER['HTTPS'] ?? '', ['', 'off'], true)
        || request_header('X-Forwarded-Proto') === 'https'
        || in_array($_SERVER['REMOTE_ADDR'], ['127.0.0.1', '::1'], true);
}

function admit(string $token): void
{
    $shown = request_header('X-Api-Key') ?? preg_replace('/^Bearer +/i', '', request_header('Authorization') ?? '');
    if (strlen($token) < MIN_TOKEN_LENGTH) {
        refuse(503, 'the server has no token; give it one of at least ' . MIN_TOKEN_LENGTH . ' characters');
    }
    if (!is_private_connection()) {
        refuse(403, 'the connection is not encrypted; use https');
    }
    if (request_header('Origin') !== null) {
        refuse(403, 'web pages may not call this server');
    }
    if (!hash_equals($token, $shown)) {
        $why = $shown ? 'the token is wrong' : 'no token arrived; if the host strips Authorization, send it as X-Api-Key';
        refuse(401, $why, 'WWW-Authenticate: Bearer');
    }
    if ($_SERVER['REQUEST_METHOD'] !== 'POST') {
        refuse(405, 'only POST is served', 'Allow: POST');
    }
}

/** A stateless request repeats its revision, method and name in headers, on which proxies rely. */
function check_headers(array $request): void
{
    $revision = revision_of($request);
    $named = request_header('MCP-Protocol-Version');
    if ($revision === null) {
        if ($named !== null && !in_array($named, HANDSHAKES, true)) {
            throw new RpcError(-32600, "the revision in 'MCP-Protocol-Version' does not fit the request");
        }
        return;
    }
    $name = request_header('Mcp-Name');
    $name = preg_match('/^=\?base64\?(.*)\?=$/', $name ?? '', $match) ? base64_decode($match[1]) : $name;
    $expected = [$revision, $request['method'], $request['params']['name'] ?? $name];
    if ([$named, request_header('Mcp-Method'), $name] !== $expected) {
        throw new RpcError(-32020, 'the MCP headers do not repeat the request');
    }
}

function serve_http(Server $server, string $token): void
{
    // A warning in the body would spoil the reply, and show the host's paths.
    ini_set('display_errors', '0');
    header('Cache-Control: no-store');
    admit($token);
    $body = file_get_contents('php://input', length: MAX_BODY_BYTES + 1);
    if (max(strlen($body), (int) ($_SERVER['CONTENT_LENGTH'] ?? 0)) > MAX_BODY_BYTES) {
        refuse(413, 'the request is larger than ' . MAX_BODY_BYTES . ' bytes');
    }

    $streaming = $stateless = false;
    $send = function (array $message) use (&$streaming): void {
        if (!$streaming) {
            header('Content-Type: text/event-stream');
            header('X-Accel-Buffering: no');
            while (ob_get_level() && ob_end_flush());
        }
        $streaming = true;
        echo 'data: ', encode($message), "\n\n";
        flush();
    };
    $reply = $server->handle($body, $send, function (array $request) use (&$stateless): void {
        $stateless = revision_of($request) !== null;
        check_headers($request);
    });
    if ($streaming) {
        $send($reply);
        return;
    }
    http_response_code(match ($reply['error']['code'] ?? null) {
        null => $reply ? 200 : 202,
        -32700, -32600, -32020, -32022 => 400,
        -32601 => $stateless ? 404 : 200,
        default => 200,
    });
    header('Content-Type: application/json');
    echo $reply ? encode($reply) : '';
}
