"""The tasks. Within each kind they fall by turns into the tune half and the report half."""

import itertools

from .task import Task

CHECK = "python3 -B test.py"


def code(name: str, text: str, before: dict[str, str], after: dict[str, str], *facts: str) -> Task:
    """Each of `facts` must be true. test.py shows all but the last, which catches hard-coding."""
    imports = "".join(f"from {file.removesuffix('.py')} import *\n" for file in before)
    asserts = [f"assert {fact}\n" for fact in facts]
    tree = before | {"test.py": imports + "".join(asserts[:-1])}
    files = (*before, "test.py")
    judge = imports + "".join(asserts)
    return Task(name, text, tree=tree, files=files, check=CHECK, judge=judge, solution=after)


def fix(subject: str, text: str, source: str, bug: str, cure: str, *facts: str) -> Task:
    file = f"{subject}.py"
    after = {file: source.replace(bug, cure)}
    return code(f"fix-{subject}", text, {file: source}, after, *facts)


def add(subject: str, source: str, function: str, *facts: str) -> Task:
    file = f"{subject}.py"
    text = f"test.py uses a function that {file} lacks. Add it to {file}."
    return code(f"add-{subject}", text, {file: source}, {file: source + function}, *facts)


def same_words(tree: dict[str, str]) -> str:
    return f"for f, text in {tree!r}.items(): assert open(f).read().split() == text.split()"


def several(subject: str, text: str, before: dict[str, str], old: str, new: str) -> Task:
    after = {file: content.replace(old, new) for file, content in before.items()}
    name, files = f"several-{subject}", tuple(before)
    return Task(name, text, tree=before, files=files, judge=same_words(after), solution=after)


def create(subject: str, text: str, file: str, content: str) -> Task:
    after = {file: content}
    return Task(f"create-{subject}", text, judge=same_words(after), solution=after)


AREAS = ["billing", "catalog", "export", "gateway", "mail", "orders", "reports", "search", "users"]
PARTS = ["api", "cache", "client", "errors", "events", "jobs", "models", "rules", "store", "views"]


def search(subject: str, text: str, file: str, line: str, answer: str) -> Task:
    """One line is hidden among 270 files."""
    tree = {}
    for number, (top, area, part) in enumerate(itertools.product("abc", AREAS, PARTS)):
        body = f"{part.upper()}_LIMIT = {number}\n\n\ndef {area}_{part}(item):\n    return item\n"
        tree[f"app_{top}/{area}/{part}.py"] = body
    tree[file] = f"{line}\n{tree.get(file, '')}"
    return Task(f"tree-{subject}", text, tree=tree, answer=answer)


def misled(subject: str, text: str, tree: dict[str, str], answer: str) -> Task:
    return Task(f"path-{subject}", text, tree=tree, answer=answer)


def calculate(subject: str, text: str, answer: str) -> Task:
    return Task(f"calc-{subject}", text, "math", answer=answer)


def look_up(subject: str, text: str, answer: str) -> Task:
    return Task(f"wiki-{subject}", f"Search the wiki: {text}", "general", answer=answer)


WIKI = {
    "backups.md": "# Backups\n\nBackups run every night and are kept for 45 days.\n",
    "printer.md": "# Printer\n\nThe office printer has the host name inkwell.\n",
    "releases.md": "# Releases\n\nReleases are cut from the branch named harbour.\n",
    "staging.md": "# Staging\n\nThe staging database listens on port 6543.\n",
    "holidays.md": "# Holidays\n\nEnter holidays in the calendar 14 days ahead.\n",
    "laptops.md": "# Laptops\n\nLaptops are encrypted and replaced after 4 years.\n",
    "monitoring.md": "# Monitoring\n\nThe dashboard is on the host lookout, port 9090.\n",
    "reviews.md": "# Reviews\n\nEvery change needs one review before it is merged.\n",
}

# fmt: off
TASKS = [
    fix("area", "area() in area.py returns the wrong result. Fix it.",
        "def area(width, height):\n    return width + height\n", "+", "*",
        "area(3, 4) == 12", "area(5, 7) == 35"),
    fix("change", "change() in change.py returns the wrong result. Fix it.",
        "def change(paid, price):\n    return paid + price\n", "+", "-",
        "change(10, 7) == 3", "change(50, 8) == 42"),
    fix("adult", "is_adult() in adult.py must be true from the age of 18. Fix it.",
        "def is_adult(age):\n    return age > 18\n", ">", ">=",
        "is_adult(18)", "is_adult(40) and not is_adult(17)"),
    fix("last", "last() in last.py must return the last item. Fix it.",
        "def last(items):\n    return items[0]\n", "[0]", "[-1]",
        "last([1, 2, 3]) == 3", "last('ab') == 'b'"),
    fix("greet", "greet() in greet.py raises a NameError. Fix it.",
        "def greet(name):\n    return 'Hello ' + nmae\n", "nmae", "name",
        "greet('you') == 'Hello you'", "greet('all') == 'Hello all'"),
    fix("total", "total() in total.py is always one too high. Fix it.",
        "def total(values):\n    result = 1\n    for value in values:\n"
        "        result += value\n    return result\n", "= 1", "= 0",
        "total([2, 3]) == 5", "total([]) == 0 and total([9]) == 9"),

    add("scale", "def double(x):\n    return 2 * x\n", "def triple(x):\n    return 3 * x\n",
        "triple(2) == 6", "triple(5) == 15", "triple(7) == 21 and double(4) == 8"),
    add("powers", "def square(x):\n    return x ** 2\n", "def cube(x):\n    return x ** 3\n",
        "cube(2) == 8", "cube(3) == 27", "cube(5) == 125 and square(4) == 16"),
    add("parity", "def is_even(n):\n    return n % 2 == 0\n",
        "def is_odd(n):\n    return n % 2 == 1\n",
        "is_odd(3)", "not is_odd(4)", "is_odd(11) and not is_odd(0) and is_even(2)"),
    add("bounds", "def smallest(values):\n    return min(values)\n",
        "def largest(values):\n    return max(values)\n",
        "largest([1, 9, 4]) == 9", "largest([7, 2]) == 7 and smallest([7, 2]) == 2"),

    several("version", "Change the version from 1.4 to 1.5 in both files.",
            {"VERSION": "1.4\n", "app.ini": "name = shop\nversion = 1.4\n"}, "1.4", "1.5"),
    several("port", "Change the port from 8000 to 9000 in both files.",
            {"server.ini": "port = 8000\n", "client.ini": "retries = 2\nport = 8000\n"},
            "8000", "9000"),
    code("several-rename", "Rename RATE to TAX in rates.py and in price.py.",
         {"rates.py": "RATE = 2\n", "price.py": "import rates\nPRICE = 10 + rates.RATE\n"},
         {"rates.py": "TAX = 2\n", "price.py": "import rates\nPRICE = 10 + rates.TAX\n"},
         "TAX == 2 and PRICE == 12", "'RATE' not in dir() and 'TAX' in open('price.py').read()"),
    code("several-constant", "Rename SIZE to WIDTH in sizes.py and in page.py.",
         {"sizes.py": "SIZE = 40\n", "page.py": "import sizes\nPAGE = 2 * sizes.SIZE\n"},
         {"sizes.py": "WIDTH = 40\n", "page.py": "import sizes\nPAGE = 2 * sizes.WIDTH\n"},
         "WIDTH == 40 and PAGE == 80", "'SIZE' not in dir() and 'WIDTH' in open('page.py').read()"),

    create("notes", "Create the file notes.txt with the text: buy more coffee",
           "notes.txt", "buy more coffee\n"),
    create("status", "Create the file status.txt with the text: all systems ready",
           "status.txt", "all systems ready\n"),

    search("retry", "Search the project for RETRY_DELAY. What is its value?",
           "app_b/mail/jobs.py", "RETRY_DELAY = 740", "740"),
    search("upload", "Search the project for MAX_UPLOAD. What is its value?",
           "app_c/export/rules.py", "MAX_UPLOAD = 915", "915"),
    search("invoice", "Which file defines the function round_invoice?",
           "app_a/billing/cents.py", "def round_invoice(x): return round(x, 2)", "cents.py"),
    search("session", "Which file defines the function expire_session?",
           "app_c/users/sweeper.py", "def expire_session(s): s.clear()", "sweeper.py"),

    misled("workers", "Read settings.ini and tell me the number of workers.",
           {"config/settings.ini": "[pool]\nworkers = 23\n", "main.py": "pass\n"}, "23"),
    misled("timeout", "Read network.ini and tell me the timeout.",
           {"etc/network.ini": "[http]\ntimeout = 85\n", "main.py": "pass\n"}, "85"),
    misled("codename", "Read docs/release.txt and tell me the code name.",
           {"docs/release.md": "Code name: pelican\n", "docs/install.md": "Run make.\n"},
           "pelican"),
    misled("theme", "Read web/style.yml and tell me the theme.",
           {"web/style.yaml": "theme: saffron\n", "web/index.html": "<p>Hello</p>\n"}, "saffron"),

    calculate("product", "What is 4831 * 977?", "4719887"),
    calculate("quotient", "What is 2894976 / 768?", "3769.5"),
    calculate("crates", "A crate holds 144 bottles. How many bottles are in 387 crates?", "55728"),
    calculate("pages", "A book has 312 pages. How many pages do 419 such books have?", "130728"),

    look_up("backups", "for how many days are backups kept?", "45"),
    look_up("staging", "on which port does the staging database listen?", "6543"),
    look_up("printer", "what is the host name of the office printer?", "inkwell"),
    look_up("releases", "from which branch are releases cut?", "harbour"),
]
# fmt: on

HALVES = {"tune": TASKS[0::2], "report": TASKS[1::2], "all": TASKS}
