<?php
// The admin page "Studio guide", which shows guide.md. That file uses only headings, lists and `code`.

namespace Studio;

defined('ABSPATH') || exit;

function show_guide(): void
{
    $text = esc_html(str_replace("\r", '', file_get_contents(__DIR__ . '/guide.md')));
    $rules = [
        '/^## (.+)$/m' => '<h2>$1</h2>',
        '/^\W*# (.+)$/m' => '<h1>$1</h1>',
        '/^- (.+(?:\n  .+)*)$/m' => '<li>$1</li>',
        '/(?:<li>.*?<\/li>\n?)+/s' => '<ul class="ul-disc">$0</ul>',
        '/`([^`]+)`/' => '<code>$1</code>',
    ];
    $html = wpautop(preg_replace(array_keys($rules), $rules, $text), false);
    echo '<div class="wrap" style="max-width: 50rem">', $html, '</div>';
}

add_action('admin_menu', function (): void {
    add_menu_page('Studio guide', 'Studio guide', 'edit_posts', 'studio-guide', show_guide(...), 'dashicons-book');
});
