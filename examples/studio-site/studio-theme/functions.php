<?php
// The parent theme loads only its own style sheet.

defined('ABSPATH') || exit;

add_action('wp_enqueue_scripts', function (): void {
    $version = (string) filemtime(__DIR__ . '/style.css');
    wp_enqueue_style('studio-theme', get_stylesheet_uri(), ['twenty-twenty-one-style'], $version);
});
