<?php
/*
Plugin Name: Studio Content
Description: Topics and courses, the feed of topics, and the site's guide. Works with any theme.
Version: 1
Requires at least: 6.1
Requires PHP: 8.1
*/

namespace Studio;

defined('ABSPATH') || exit;

require __DIR__ . '/topics.php';
require __DIR__ . '/guide.php';

function register_types(): void
{
    // show_in_rest serves both the block editor and Geselle's site tools.
    $usual = ['public' => true, 'show_in_rest' => true];
    $usual['supports'] = ['title', 'editor', 'author', 'revisions', 'page-attributes'];
    register_post_type('topic', $usual + ['labels' => ['name' => 'Topics', 'singular_name' => 'Topic']]);
    register_post_type('course', $usual + [
        'labels' => ['name' => 'Courses', 'singular_name' => 'Course'],
        'has_archive' => true,
    ]);
    add_image_size('studio-small', 480);
}

add_action('init', register_types(...));

register_activation_hook(__FILE__, function (): void {
    register_types();
    flush_rewrite_rules();
});

add_action('wp_enqueue_scripts', function (): void {
    $version = fn (string $file): string => (string) filemtime(__DIR__ . "/$file");
    wp_enqueue_style('studio-feed', plugins_url('feed.css', __FILE__), [], $version('feed.css'));
    wp_register_script('studio-feed', plugins_url('feed.js', __FILE__), [], $version('feed.js'), true);
});

// A video starts as a poster, whatever its block says. Of two equal attributes a browser takes the first.
add_filter('render_block_core/video', function (string $html): string {
    $poster = esc_url(plugins_url('poster.svg', __FILE__));
    return preg_replace_callback('/<video\b([^>]*)>/', function (array $tag) use ($poster): string {
        $attributes = preg_replace('/\sautoplay(="[^"]*")?(?=\s|$)/', '', $tag[1]);
        return "<video preload=\"none\"$attributes controls poster=\"$poster\">";
    }, $html);
});
