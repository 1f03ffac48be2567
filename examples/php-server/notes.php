<?php
// The tools, which both transports share. Replace this file with your own.

declare(strict_types=1);

require_once __DIR__ . '/mcp.php';

/** Notes by their titles. Over HTTP nothing outlasts a request, so there they need a file. */
final class Notes
{
    // Should the file lie where the web server can reach it, it shows nothing.
    private const GUARD = "<?php __halt_compiler();\n";

    private array $notes = [];

    public function __construct(private readonly ?string $file = null)
    {
    }

    public function all(): array
    {
        if ($this->file === null || !file_exists($this->file)) {
            return $this->notes;
        }
        $json = substr(file_get_contents($this->file), strlen(self::GUARD));
        return json_decode($json, true, flags: JSON_THROW_ON_ERROR);
    }

    public function keep(string $title, string $text): void
    {
        if ($this->file === null) {
            $this->notes[$title] = $text;
            return;
        }
        // Requests run side by side, and a reader must never see half a file.
        $lock = fopen("$this->file.lock", 'c');
        $draft = "$this->file.new.php";
        $kept = $lock && flock($lock, LOCK_EX)
            && file_put_contents($draft, self::GUARD . encode((object) array_replace($this->all(), [$title => $text])))
            && chmod($draft, 0600)
            && rename($draft, $this->file);
        if (!$kept) {
            throw new ToolError('the note could not be stored; the server must be able to write to its folder');
        }
    }
}

function notes_server(Notes $notes): Server
{
    $remember = function (string $title, string $text) use ($notes): string {
        $notes->keep($title, $text);
        return "kept '$title'";
    };
    $recall = fn (string $title): string => $notes->all()[$title] ?? throw new ToolError("there is no note '$title'");
    $count = function (Closure $progress) use ($notes): object {
        $all = $notes->all();
        $counts = [];
        foreach ($all as $title => $text) {
            $counts[$title] = preg_match_all('/\S+/u', $text);
            $progress(count($counts), count($all));
        }
        return (object) $counts;
    };
    return new Server('notes', [
        new Tool('remember', 'Keep a note.', ['title', 'text'], false, $remember),
        new Tool('recall', 'Read a note.', ['title'], true, $recall),
        new Tool('count_words', 'Count the words of each note.', [], true, $count),
    ]);
}
