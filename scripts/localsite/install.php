<?php
// Installs WordPress in the current folder, in two runs. "database" makes the tables. "content"
// then makes the users, activates the plugins and the theme, and prints the application passwords.
$wishes = json_decode(file_get_contents('../wishes.json'), true);
$_SERVER['HTTP_HOST'] = '127.0.0.1';

// Takes the place of WordPress's own function, which would send mail.
function wp_new_blog_notification()
{
}

function require_success($result)
{
    if (is_wp_error($result)) {
        fwrite(STDERR, $result->get_error_message() . "\n");
        exit(1);
    }
    return $result;
}

if ($argv[1] === 'database') {
    $constants = json_decode(file_get_contents('../constants.json'), true);
    $socket = explode(':', $constants['DB_HOST'], 2)[1];
    (new mysqli('localhost', 'root', '', '', 0, $socket))->query('CREATE DATABASE wordpress');
    define('WP_INSTALLING', true);
    require 'wp-load.php';
    require ABSPATH . 'wp-admin/includes/upgrade.php';
    add_filter('pre_http_request', fn () => new WP_Error('offline', 'nothing is served yet'));
    wp_install('Local site', 'administrator', 'administrator@example.org', false, '', $wishes['password']);
    exit;
}

require 'wp-load.php';
require ABSPATH . 'wp-admin/includes/admin.php';
$passwords = [];
foreach ($wishes['roles'] as $role) {
    $id = username_exists($role) ?: require_success(wp_insert_user([
        'user_login' => $role,
        'user_pass' => $wishes['password'],
        'user_email' => "$role@example.org",
        'role' => $role,
    ]));
    $made = WP_Application_Passwords::create_new_application_password($id, ['name' => 'Geselle']);
    $passwords[$role] = WP_Application_Passwords::chunk_password(require_success($made)[0]);
}
foreach (array_keys(get_plugins()) as $plugin) {
    require_success(activate_plugin($plugin));
}
switch_theme($wishes['theme']);
echo json_encode($passwords);
