/* Makes bash's pipefail tell a program that failed from one whose reader had read enough. */
#pragma once

/*
 * `line` with each command that writes into a pipe made to count as a success if SIGPIPE ends it,
 * as `head` and `grep -q` have it do. Bash has no option for that. A line whose syntax cannot be
 * followed comes back as it is, and so does what stands in backticks and here-documents.
 */
char *pipes_excuse(const char *line);
