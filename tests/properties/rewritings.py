"""Ways to rewrite a project that keep its meaning. Each gives None where it cannot be sure."""

import ast
import io
import json
import re
import tokenize

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
MAGICS = ["!nvidia-smi", "%pip install 'ray[tune]'", "files = !ls", "%%bash\necho (", "print?"]


def python_trees(files):
    """None for a project whose comments matter, or that is meant not to parse."""
    if any(re.search(r"raylint:|noqa", text) for text in files.values()):
        return None
    try:
        return {name: ast.parse(text) for name, text in files.items() if name.endswith(".py")}
    except SyntaxError:
        return None


def lone_script(files):
    """The name and tree of the only Python file, if no other file refers to it."""
    trees = python_trees(files) or {}
    if len(trees) != 1:
        return None
    [(name, tree)] = trees.items()
    stem = name.removesuffix(".py").rpartition("/")[2]
    named = any(stem in text for other, text in files.items() if other != name)
    return None if named or not tree.body else (name, tree)


def names_in(nodes, *contexts):
    walked = [each for node in nodes for each in ast.walk(node)]
    names = {n.id for n in walked if isinstance(n, ast.Name) and isinstance(n.ctx, contexts)}
    if ast.Store in contexts:
        names |= {n.name for n in walked if isinstance(n, DEFINITIONS)}
        names |= {
            (n.asname or n.name).partition(".")[0] for n in walked if isinstance(n, ast.alias)
        }
    return names


def renamed(files, rng):
    if not (trees := python_trees(files)):
        return None
    nodes = [node for tree in trees.values() for node in ast.walk(tree)]
    # A name that is also spelt anywhere else may be looked up by that spelling.
    spelt = [text for name, text in files.items() if name not in trees]
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                spelt += [member.name] if hasattr(member, "name") else names_in([member], ast.Store)
        if not isinstance(node, (ast.Name, *DEFINITIONS)):
            fields = (value for _, value in ast.iter_fields(node))
            values = (v for each in fields for v in (each if isinstance(each, list) else [each]))
            spelt += (value for value in values if isinstance(value, str))
    free = names_in(trees.values(), ast.Store) - set(re.findall(r"\w+", " ".join(spelt)))
    new = {name: f"{rng.choice(['n', 'Név', '名'])}_{n}" for n, name in enumerate(sorted(free))}
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = new.get(node.id, node.id)
        elif isinstance(node, DEFINITIONS):
            node.name = new.get(node.name, node.name)
    return files | {name: ast.unparse(tree) for name, tree in trees.items()} if new else None


def reformatted(files, rng):
    if not (trees := python_trees(files)):
        return None
    return files | {name: scattered(ast.unparse(tree) + "\n", rng) for name, tree in trees.items()}


def scattered(source, rng):
    """Line breaks, comments and spaces, after every operator but the dot."""
    lines = source.split("\n")
    gaps, depth, strings = [], 0, 0
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind = tokenize.tok_name[token.type]
        strings += kind.endswith("STRING_START") - kind.endswith("STRING_END")
        if kind == "OP" and token.string != "." and not strings:
            depth += (token.string in "([{") - (token.string in ")]}")
            inside = ["\n", "  # it's (\n\t", " "] if depth else [" ", "\t"]
            gaps.append((token.end, rng.choice(["", "", *inside])))
    for (row, column), gap in reversed(gaps):
        lines[row - 1] = lines[row - 1][:column] + gap + lines[row - 1][column:]
    result = "\n".join(lines)
    assert ast.dump(ast.parse(result)) == ast.dump(ast.parse(source))
    return result


def tabbed(files, rng):
    def tabs(tree):
        indent = re.compile(r"^(    )+", re.MULTILINE)
        return indent.sub(lambda spaces: "\t" * (len(spaces[0]) // 4), ast.unparse(tree))

    trees = python_trees(files)
    return files | {name: tabs(tree) for name, tree in trees.items()} if trees else None


def moved(files, rng):
    """The script's first definitions and constants, in a module that it imports."""
    if not (script := lone_script(files)):
        return None
    name, tree = script
    cuts = [cut for cut in range(1, len(tree.body)) if can_move(tree.body[:cut], tree.body[cut:])]
    if not cuts:
        return None
    cut = rng.choice(cuts[-2:])
    first, rest = tree.body[:cut], tree.body[cut:]
    imports = [ast.unparse(each) for each in first if isinstance(each, IMPORTS)]
    main = [*imports, f"from elsewhere import {', '.join(shared(first, rest))}"]
    return files | {
        re.sub(r"[^/]+$", "elsewhere.py", name): "\n".join(map(ast.unparse, first)) + "\n",
        name: "\n".join([*main, *map(ast.unparse, rest)]) + "\n",
    }


def shared(first, rest):
    bound = {each.name for each in first if isinstance(each, DEFINITIONS)}
    bound |= names_in([each for each in first if isinstance(each, ast.Assign)], ast.Store)
    return sorted(bound & names_in(rest, ast.Load))


def can_move(first, rest):
    def is_inert(statement):
        calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
        is_constant = isinstance(statement, ast.Assign | ast.Expr) and not calls
        return is_constant or isinstance(statement, DEFINITIONS + IMPORTS)

    source = "\n".join(map(ast.unparse, first + rest))
    return (
        all(map(is_inert, first))
        and shared(first, rest)
        and not re.search(r"\bglobal\b|import \*", source)
        and not names_in(first, ast.Load) & names_in(rest, ast.Store, ast.Del)
    )


def as_notebook(files, rng):
    if not (script := lone_script(files)):
        return None
    name, tree = script
    cells = [""]
    for statement in tree.body:
        if rng.random() < 0.5:
            cells += [*rng.sample(MAGICS, rng.randint(0, 1)), rng.choice(["", "", "%%time\n"])]
        timed = isinstance(statement, ast.Assign) and rng.random() < 0.2
        cells[-1] += "%time " * timed + ast.unparse(statement) + "\n"
    notebook = {
        "cells": [{"cell_type": "code", "source": cell.rstrip().splitlines(True)} for cell in cells]
    }
    others = {other: text for other, text in files.items() if other != name}
    return others | {name.removesuffix(".py") + ".ipynb": json.dumps(notebook, indent=1)}


REWRITINGS = {each.__name__: each for each in (renamed, reformatted, tabbed, moved, as_notebook)}
