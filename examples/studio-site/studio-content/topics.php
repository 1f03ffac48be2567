<?php
// The feed, and a topic's detail. A topic's first gallery gives its pictures, and all else is its text.

namespace Studio;

use WP_Post;

defined('ABSPATH') || exit;

const PICTURES_IN_VIEW = 3;

/** @return WP_Post[] in the order of the feed */
function topics(): array
{
    return get_posts(apply_filters('studio_topics_query', [
        'post_type' => 'topic',
        'has_password' => false,
        'numberposts' => -1,
        'orderby' => ['menu_order' => 'ASC', 'ID' => 'ASC'],
    ]));
}

/** The ids of the pictures, and the blocks of the text. */
function split(string $content): array
{
    $blocks = parse_blocks($content);
    $at = array_search('core/gallery', array_column($blocks, 'blockName'), true);
    if ($at === false) {
        return [[], $content];
    }
    [$gallery] = array_splice($blocks, $at, 1);
    $ids = array_column(array_column($gallery['innerBlocks'], 'attrs'), 'id') ?: $gallery['attrs']['ids'] ?? [];
    return [array_values(array_filter(array_unique($ids), 'wp_attachment_is_image')), serialize_blocks($blocks)];
}

function next_link(WP_Post $topic): string
{
    $all = topics();
    $at = array_search($topic->ID, array_column($all, 'ID'), true);
    $next = $all[$at === false ? 0 : ($at + 1) % count($all)] ?? $topic;
    return $next->ID === $topic->ID ? '' : sprintf(
        '<a class="studio-next" href="%s" data-topic="%d">Next: %s</a>',
        esc_url(get_permalink($next)),
        $next->ID,
        esc_html(get_the_title($next)),
    );
}

/** The same on the topic's own page and, with all pictures to choose from, in the feed. */
function detail(WP_Post $topic, array $pictures, string $text): string
{
    $figures = array_map(fn ($id): string => sprintf(
        '<figure class="studio-picture" data-picture="%d">%s</figure>',
        $id,
        wp_get_attachment_image($id, 'large', false, ['sizes' => 'min(100vw, 60rem)', 'loading' => 'eager']),
    ), $pictures);
    $place = "#topic-$topic->ID" . ($pictures ? "-$pictures[0]" : '');
    return sprintf(
        '<div class="studio-detail"><nav aria-label="Topics"><a class="studio-overview" href="%s">Overview</a>%s</nav>'
            . '%s<div class="studio-text">%s</div></div>',
        esc_url(apply_filters('studio_overview_url', home_url('/')) . $place),
        next_link($topic),
        implode($figures),
        $text,
    );
}

function thumbnail(WP_Post $topic, int $id, bool $in_view): string
{
    $attributes = ['sizes' => 'min(75vw, 34rem)', 'loading' => $in_view ? 'eager' : 'lazy'];
    // The picture is all that its link holds, so it needs a text.
    $attributes['alt'] = get_post_meta($id, '_wp_attachment_image_alt', true) ?: get_the_title($topic);
    return sprintf(
        '<li><a id="topic-%1$d-%2$d" href="%3$s" data-topic="%1$d" data-picture="%2$d">%4$s</a></li>',
        $topic->ID,
        $id,
        esc_url(add_query_arg('picture', $id, get_permalink($topic))),
        wp_get_attachment_image($id, 'large', false, $attributes),
    );
}

/** A browser loads nothing that stands in a template. */
function section(WP_Post $topic, int $place): string
{
    [$pictures, $blocks] = split($topic->post_content);
    $title = esc_html(get_the_title($topic));
    $thumbnails = array_map(
        fn ($id, int $at): string => thumbnail($topic, (int) $id, $place === 0 && $at < PICTURES_IN_VIEW),
        $pictures,
        array_keys($pictures),
    );
    setup_postdata($GLOBALS['post'] = $topic);
    $text = "<h2 class=\"studio-title\">$title</h2>" . apply_filters('the_content', $blocks);
    wp_reset_postdata();
    return sprintf(
        '<section class="studio-topic" id="topic-%1$d"><h2><a id="title-%1$d" href="%2$s" data-topic="%1$d">%3$s</a></h2>'
            . '<ul class="studio-gallery">%4$s</ul><template>%5$s</template></section>',
        $topic->ID,
        esc_url(get_permalink($topic)),
        $title,
        implode($thumbnails),
        detail($topic, $pictures, $text),
    );
}

add_shortcode('studio_feed', function (): string {
    // Within a topic, the feed would hold itself.
    if (get_post_type() === 'topic') {
        return '';
    }
    $all = topics();
    wp_enqueue_script('studio-feed');
    return '<div class="studio-feed alignwide">' . implode(array_map(section(...), $all, array_keys($all))) . '</div>';
});

function is_topic_page(): bool
{
    return is_singular('topic') && get_the_ID() === get_queried_object_id() && !post_password_required();
}

// Before WordPress renders the blocks, and after other plugins have added to them.
add_filter('the_content', fn ($content) => is_topic_page() ? split($content)[1] : $content, 5);
add_filter('the_content', function ($text) {
    if (!is_topic_page() || doing_filter('get_the_excerpt')) {
        return $text;
    }
    [$pictures] = split(get_post()->post_content);
    $chosen = absint($_GET['picture'] ?? 0);
    wp_enqueue_script('studio-feed');
    return detail(get_post(), in_array($chosen, $pictures) ? [$chosen] : array_slice($pictures, 0, 1), $text);
}, 99);
