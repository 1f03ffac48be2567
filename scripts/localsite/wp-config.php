<?php
// The settings of a scratch site. wordpress.py writes their values beside the site's folder.
foreach (json_decode(file_get_contents(__DIR__ . '/../constants.json'), true) as $name => $value) {
    define($name, $value);
}
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
