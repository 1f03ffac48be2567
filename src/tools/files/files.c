#include "tools/files/files.h"

#include "tools/catalog.h"

#define FILE_ALIASES "file_path file filename target_file absolute_path relative_path name"
#define FOLDER_ALIASES "dir directory folder dir_path directory_path target_directory " FILE_ALIASES

/* clang-format off */
static const Param ls_params[] = {
	{ "path", .doc = "Folder (default: the project), or a glob such as **/*.c",
	  .aliases = FOLDER_ALIASES " pattern glob" },
	{ "offset", PARAM_INT, .doc = "First entry, from 1" },
	{ 0 }
};

static const Param cat_params[] = {
	{ "path", .required = true, .aliases = FILE_ALIASES },
	{ "offset", PARAM_INT, .doc = "First line, from 1", .brief = "First line",
	  .aliases = "start start_line line_start from_line line", .min = -INT_MAX },
	{ "limit", PARAM_INT, .doc = "Most lines", .brief = "Lines",
	  .aliases = "lines max_lines num_lines line_count count head" },
	{ "column", PARAM_INT, .doc = "First byte of the first line, for very long lines" },
	{ 0 }
};

static const Param grep_params[] = {
	{ "pattern", .required = true, .doc = "Perl-style regex; prefix (?i) to ignore case",
	  .brief = "Regex", .aliases = "regex regexp query search text search_text expression" },
	{ "path", .doc = "Folder or file (default: the project)", .aliases = FOLDER_ALIASES },
	{ "glob", .doc = "Only these files, such as *.{c,h}", .brief = "Like *.py", .max = 4096,
	  .aliases = "include file_pattern include_pattern file_glob files" },
	{ "offset", PARAM_INT, .doc = "First match, from 1", .max = 100000, .masters_only = true },
	{ 0 }
};

static const Param info_params[] = {
	{ "path", .aliases = FOLDER_ALIASES },
	{ 0 }
};

static const Param write_params[] = {
	{ "path", .required = true, .aliases = FILE_ALIASES },
	{ "content", .required = true, .aliases = "text contents file_text file_content data code body" },
	{ "overwrite", PARAM_BOOL, .doc = "Replace an existing file", .masters_only = true },
	{ 0 }
};

static const Param edit_params[] = {
	{ "path", .required = true, .aliases = FILE_ALIASES },
	{ "old", .required = true, .doc = "Exact text that occurs once",
	  .brief = "Exact text that occurs once",
	  .aliases = "old_string old_str old_text old_content search find" },
	{ "new", .required = true,
	  .aliases = "new_string new_str new_text new_content replace replacement" },
	{ "all", PARAM_BOOL, .doc = "Every occurrence; path may then be a glob", .brief = "Every occurrence",
	  .aliases = "replace_all global" },
	{ 0 }
};

static const Param move_params[] = {
	{ "from", .required = true, .aliases = "source src old old_path old_name source_path path" },
	{ "to", .required = true,
	  .aliases = "destination dest dst target new new_path new_name destination_path" },
	{ 0 }
};

static const Param delete_params[] = {
	{ "path", .required = true, .aliases = FOLDER_ALIASES },
	{ 0 }
};

static const Tool tools[] = {
	{ "ls", .doc = "List a folder.", .brief = "List a folder.",
	  .aliases = "list list_dir list_directory list_files dir glob find_files",
	  .params = ls_params, .run = files_ls },
	{ "cat", .doc = "Read a text file; long ones come in pages.", .brief = "Read a file.",
	  .aliases = "read read_file read_text_file view view_file open_file show_file",
	  .params = cat_params, .run = files_cat },
	{ "grep", .doc = "Search file contents, less binary and Git-ignored files. "
			 "Gives path:line:text.",
	  .brief = "Search in files.",
	  .aliases = "search rg ripgrep grep_search search_files search_file_content search_code",
	  .params = grep_params, .run = files_grep },
	{ "filesystem_info", .doc = "The granted folders or, given a path, its size, encoding and "
				    "access.",
	  .brief = "Size and type of a path.", .aliases = "stat pwd file_info get_file_info",
	  .params = info_params, .run = files_info },
	{ "write", .doc = "Create a file and its folders. To change one, use edit.",
	  .brief = "Create a file. To change one, use edit.",
	  .aliases = "write_file create_file create write_to_file save_file",
	  .params = write_params, .effects = EFFECT_WRITES | EFFECT_DESTROYS, .run = files_write },
	{ "edit", .doc = "Replace old with new in a file.", .brief = "Replace old with new in a file.",
	  .aliases = "edit_file str_replace replace replace_in_file search_replace",
	  .params = edit_params, .effects = EFFECT_WRITES | EFFECT_DESTROYS, .run = files_edit },
	{ "move", .doc = "Move or rename a file or folder. Can be undone.",
	  .brief = "Move or rename a file.", .aliases = "move_file rename rename_file mv",
	  .params = move_params, .effects = EFFECT_WRITES | EFFECT_DESTROYS, .run = files_move },
	{ "delete", .doc = "Delete a file or folder. Can be undone.", .brief = "Delete a file.",
	  .aliases = "delete_file remove remove_file rm unlink",
	  .params = delete_params, .effects = EFFECT_WRITES | EFFECT_DESTROYS, .run = files_delete },
	{ 0 }
};
/* clang-format on */

const Module files_module = { "files", tools };
