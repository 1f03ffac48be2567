"""Makes tasks from packages. Chance, seeded with the task's name, and a rule choose the place."""

import collections
import hashlib
import json
import random
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from scripts.localmodel import cache

from . import source
from .package import Changes, Module
from .task import Task

BODY_LINES = range(4, 21)
MUTANTS = 4
FINDINGS = range(1, 4)
RUFF = "ruff check --isolated --no-cache --output-format concise --select {rule}"
RUFF_RULES = "B,C4,E7,F,PIE,PLR,RET,SIM,UP"
ESLINT = "eslint --no-eslintrc --env es2022 --format unix --rule '{rule}: 2'"
ESLINT_RULES = ["curly", "no-else-return", "no-lonely-if", "no-useless-return", "object-shorthand"]
ESLINT_RULES += ["operator-assignment", "prefer-arrow-callback", "prefer-template", "yoda"]
ESLINT_RULES += ["logical-assignment-operators", "no-implicit-coercion", "prefer-destructuring"]

Item = TypeVar("Item")


@dataclass(frozen=True)
class Recipe:
    name: str  # KIND-SUBJECT
    modules: list[Module]
    wording: str  # with fields in braces, which the kind fills in
    as_files: bool = False  # the master gives `files` in place of `edit`
    renamed: tuple[str, str] = ("", "")

    @property
    def module(self) -> Module:
        return self.modules[0]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        pool = list(items)
        random.Random(self.name).shuffle(pool)
        return pool

    def task(self, facts: dict[str, str], changes: Changes, solution: Changes, **rest: Any) -> Task:
        package, paths = self.module.package, list(solution)
        if (probe := package.run(package.probe, {})).status:
            raise cache.SetupError(f"the probe of '{package.name}' fails:\n{probe.shown}")
        usual: dict[str, Any] = {
            "text": self.wording.format(path=paths[0], other=paths[-1], **facts),
            "edit": [] if self.as_files else paths,
            "files": paths if self.as_files else [],
            "check": " && ".join(dict.fromkeys(module.check for module in self.modules)),
            "hidden_check": package.suite,
            "probed": probe.output,
        }
        return Task(self.name, package, changes=changes, solution=solution, **usual | rest)


def noticed(module: Module, text: str) -> str:
    """The check's output if a test fails with this text in the module, and does so in time."""
    done = module.package.run(module.check, {module.path: text})
    failed = 0 < done.status < 124 and re.search(module.package.failure, done.output, re.MULTILINE)
    return done.output if failed else ""


def symptom(module: Module, text: str) -> dict[str, str]:
    """The first case of the probe whose result this text changes, if that is short to tell."""
    package = module.package
    runs = [package.run(package.probe, changes) for changes in ({}, {module.path: text})]
    for right, wrong in zip(*(run.output.splitlines() for run in runs), strict=False):
        (case, _, expected), (same, _, actual) = right.partition(" -> "), wrong.partition(" -> ")
        if case == same and expected != actual and len(right + wrong) < 400:
            return {"case": case, "expected": expected, "actual": actual}
    return {}


def planted(recipe: Recipe, module: Module) -> Iterator[tuple[str, dict[str, str]]]:
    """Mutants that the module's tests notice, each with what a master could say of it."""
    text = module.package.read(module.path)
    for mutation in recipe.shuffled(source.mutations(module.path, text)):
        if output := noticed(module, mutant := mutation.applied_to(text)):
            test = re.findall(module.package.failure, output, re.MULTILINE)[0]
            facts = {"function": mutation.function.name, "test": " ".join(test.split())}
            if "{case}" not in recipe.wording:
                yield mutant, facts
            elif seen := symptom(module, mutant):
                yield mutant, facts | seen


def bug(recipe: Recipe) -> Iterator[Task]:
    """One bug in each of the modules."""
    paths = [module.path for module in recipe.modules]
    originals = {path: recipe.module.package.read(path) for path in paths}
    for bugs in zip(*(planted(recipe, module) for module in recipe.modules), strict=False):
        mutants = {path: mutant for path, (mutant, _) in zip(paths, bugs, strict=True)}
        yield recipe.task(bugs[0][1], mutants, originals)


def rewrite(recipe: Recipe) -> Iterator[Task]:
    module, path = recipe.module, recipe.module.path
    text = module.package.read(path)
    for function in recipe.shuffled(source.functions(path, text)):
        if text.count("\n", function.code, function.end) in BODY_LINES:
            changes = {path: source.without_body(path, text, function)}
            if module.package.run(module.check, changes).status:
                yield recipe.task({"function": function.name}, changes, {path: text})


def tests(recipe: Recipe) -> Iterator[Task]:
    """Takes only mutants that the package's own tests catch, so that each can be caught."""
    module, path = recipe.module, recipe.module.path
    text = module.package.read(path)
    mutations = recipe.shuffled(source.mutations(path, text))
    for function in recipe.shuffled(source.functions(path, text)):
        own = [mutation.applied_to(text) for mutation in mutations if mutation.function == function]
        if function.name.startswith("_") or len(own) < MUTANTS:
            continue
        caught = [{path: mutant} for mutant in own[: 2 * MUTANTS] if noticed(module, mutant)]
        if len(caught) >= MUTANTS:
            yield recipe.task(
                {"function": function.name, "module": path},
                {module.tests: None},
                {module.tests: module.package.read(module.tests)},
                files=[path],
                hidden_check=module.check,
                probed="",
                mutants=caught,
            )


def lint(recipe: Recipe) -> Iterator[Task]:
    """A rule that the published file breaks in a few places, and that its linter can mend."""
    module, path, package = recipe.module, recipe.module.path, recipe.module.package
    if source.language(path) == "python":
        linter, fix, unsuppressed = RUFF, "--fix --unsafe-fixes", "--ignore-noqa"
        survey, pattern = RUFF.format(rule=RUFF_RULES), r"^\S+:\d+: (\w+)"
    else:
        linter, fix, unsuppressed = ESLINT, "--fix", "--no-inline-config"
        survey, pattern = ESLINT.format(rule=": 2, ".join(ESLINT_RULES)), r"\[Error/(\S+)]$"
    output = package.run(f"{survey} {path}", {}).output
    counts = collections.Counter(re.findall(pattern, output, re.MULTILINE))
    for rule in recipe.shuffled(sorted(rule for rule in counts if counts[rule] in FINDINGS)):
        command = f"{linter.format(rule=rule)} {path}"
        mended = package.run(f"{command} {fix} >/dev/null 2>&1 && cat {path}", {})
        hidden = f"{command} {unsuppressed} && {package.suite}"
        if not mended.status and not package.run(hidden, {path: mended.output}).status:
            check = f"{command} && {module.check}"
            solution = {path: mended.output}
            yield recipe.task({"rule": rule}, {}, solution, check=check, hidden_check=hidden)


def rename(recipe: Recipe) -> Iterator[Task]:
    """A function's name changes in two files. Tests that call it have the new name already."""
    (old, new), package = recipe.renamed, recipe.module.package
    code = [file for file in sorted(package.folder.rglob("*")) if file.suffix in source.LANGUAGES]
    texts = {str(f.relative_to(package.folder)): f.read_text(errors="replace") for f in code}
    word = re.compile(rf"\b{old}\b")
    changes = {path: word.sub(new, text) for path, text in texts.items() if word.search(text)}
    solution = {module.path: changes.pop(module.path) for module in recipe.modules}
    both = " ".join(solution)
    gone = f"! grep -nw {old} {both}"
    there = " && ".join(f"grep -qw {new} {path}" for path in solution)
    check, hidden = f"{gone} && {recipe.module.check}", f"{gone} && {there} && {package.suite}"
    yield recipe.task({"old": old, "new": new}, changes, solution, check=check, hidden_check=hidden)


def two_files(recipe: Recipe) -> Iterator[Task]:
    return rename(recipe) if all(recipe.renamed) else bug(recipe)


KINDS: dict[str, Callable[[Recipe], Iterator[Task]]] = {
    "bug": bug,
    "rewrite": rewrite,
    "tests": tests,
    "lint": lint,
    "two": two_files,
}


def verified(task: Task) -> Task:
    """A task is unsolved at its start, and its solution satisfies the check and the judge."""
    if not task.package.run(task.check, task.changes).status or not task.fault({}):
        raise cache.SetupError(f"'{task.name}' is solved before any work")
    solved = task.package.run(task.check, {**task.changes, **task.solution})
    if fault := f"the check fails\n{solved.shown}" if solved.status else task.fault(task.solution):
        raise cache.SetupError(f"the solution of '{task.name}' is refused: {fault}")
    return task


def prepare(recipe: Recipe) -> Task:
    """The recipe's task, which is made once and then kept in the cache."""
    key = hashlib.sha256(re.sub(r" at 0x\w+", "", repr(recipe)).encode()).hexdigest()[:12]
    file = cache.folder() / "eval/tasks" / f"{recipe.name}.{key}.json"
    if not file.exists():
        cache.say(f"Making the task {recipe.name}.")
        if (pristine := recipe.module.package.run(recipe.module.check, {})).status:
            raise cache.SetupError(f"'{recipe.module.check}' fails as published:\n{pristine.shown}")
        if not (task := next(KINDS[recipe.name.split("-")[0]](recipe), None)):
            raise cache.SetupError(f"nothing in '{recipe.module.path}' suits '{recipe.name}'")
        file.parent.mkdir(exist_ok=True)
        cache.unfinished(file).write_text(json.dumps(verified(task).fields()))
        cache.unfinished(file).replace(file)
    return Task(package=recipe.module.package, **json.loads(file.read_text()))
