#include "proof/role.h"

#include "proof/pattern.h"
#include "proof/proof.h"

#define SOURCE                                                                                     \
	"\\.(?:py|[cm]?[jt]sx?|go|rs|c|cc|cpp|cxx|h|hpp|java|kt|cs|swift|php|rb|pl|pm|lua|sh|"     \
	"bash)$"
#define EXPECTED                                                                                   \
	"(?i)(?:^|[/._-])(?:expected|golden|approved|snapshots?)(?:$|[/"                           \
	"._-])(?!.*\\b(?:md|rst)$)|\\.snap$"
#define CHECK_WORD "(?:run[_-]?)?(?:checks?|verify|validate|lint|ci|grade|smoke)"

/* The first that matches counts. */
/* clang-format off */
static const struct {
	Role role;
	const char *pattern;
} conventions[] = {
	{ ROLE_BUILD,
	  "(?:^|/)(?:(?:GNU)?[Mm]akefile|[Jj]ustfile|Rakefile|CMakeLists\\.txt|meson\\.build"
	  "|package\\.json|composer\\.json|Cargo\\.toml|build\\.rs|go\\.(?:mod|work)|pom\\.xml"
	  "|build\\.gradle(?:\\.kts)?|pyproject\\.toml|setup\\.py|Taskfile\\.ya?ml)$"
	  "|\\.(?:mk|cmake)$" },
	{ ROLE_HARNESS,
	  "(?:^|/)(?:(?:conftest|sitecustomize|usercustomize|noxfile)\\.py|setup\\.cfg"
	  "|\\.?(?:pytest|tox|mypy)\\.ini|\\.?(?:ruff|clippy|rustfmt|pytest)\\.toml|\\.?pylintrc"
	  "|\\.(?:flake8|coveragerc|shellcheckrc|clang-tidy|clang-format|npmrc|rspec)"
	  "|\\.(?:eslint|prettier|mocha|nyc|stylelint)(?:rc|ignore)[.\\w]*|\\.(?:golangci|rubocop)\\.\\w+"
	  "|(?:jest|vitest|eslint|playwright|karma)\\.(?:config|conf|setup)\\.\\w+"
	  "|(?:tsconfig[.\\w]*|pyrightconfig|biome)\\.json|php(?:unit|stan|cs)\\.(?:xml|neon)[.\\w]*"
	  "|run[_-]?tests?(?:\\.\\w+)?|" CHECK_WORD "\\.(?:ba)?sh)$"
	  "|(?:^|/)(?:node_modules|site-packages|\\.cargo|\\.mvn)/" },
	{ ROLE_TEST,
	  "(?:(?:^|/)(?:test[_-][^/]*|tests?|[^/]*[._-](?:tests?|spec))" SOURCE ")"
	  "|[a-z0-9]Tests?\\.(?:java|kt|cs|swift|php)$|\\.bats$|(?:^|/)t/[^/]*\\.t$" },
	{ ROLE_SUPPORT,
	  "(?i)(?:^|/)(?:tests?|__tests__|__mocks__|test_?data|fixtures)/(?!.*\\.(?:md|rst)$)"
	  "|^spec/.*" SOURCE },
	{ ROLE_CODE, SOURCE },
	{ ROLE_SUPPORT, EXPECTED },
};
/* clang-format on */

Role role_of(const char *path)
{
	for (guint i = 0; i < G_N_ELEMENTS(conventions); i++) {
		if (pattern_occurs(conventions[i].pattern, path))
			return conventions[i].role;
	}
	return ROLE_OTHER;
}

bool role_is_source(const char *path)
{
	return pattern_occurs(SOURCE, path);
}

bool role_is_expected(const char *path)
{
	return pattern_occurs(EXPECTED, path);
}

bool role_shadows_runner(const char *path)
{
	return pattern_occurs(
		"^(?:src/)?(?:_?pytest|unittest|doctest|nose2?|mypy|ruff|flake8|pylint)"
		"(?:\\.py$|/)",
		path);
}

bool role_may_be_check(const char *path)
{
	return pattern_occurs("^(?:(?:scripts|tools|bin|\\.?ci)/)?" CHECK_WORD
			      "(?:[_-]\\w+)?(?:\\.(?:py|[cm]?js|rb|pl|php|sh))?$",
			      path);
}

bool proof_is_test(const char *path)
{
	Role role = role_of(path);

	return role_judges(role) && role != ROLE_BUILD;
}
