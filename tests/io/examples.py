"""Graphs, tables and writers that several test files share."""

import random
import zipfile

import networkx as nx
import numpy as np
import openpyxl

import fastgraph as fg


def write_zip(path, texts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in texts.items():
            archive.writestr(name, text)


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


KIND_SUGGESTIONS = [{"bipartite": True}, {"bipartite": False}]


def make_ratings(seed, user_count, item_count, row_count):
    """Return rows of a user, an item, a rating and a Unix time. Users and items are both numbered from 1."""
    rng = np.random.default_rng(seed)
    users = rng.integers(1, user_count + 1, row_count)
    items = 1 + (item_count * rng.random(row_count) ** 2).astype(int)
    return np.column_stack([users, items, rng.integers(1, 6, row_count), rng.integers(9 * 10**8, 10**9, row_count)])


INTEGER_GRAPH = fg.Graph.from_edges([(1, 2), (2, 3), (3, 4)])
TEXT_GRAPH = fg.Graph.from_edges([("1", "2"), ("2", "x"), ("y", "z")])
KARATE_WEIGHTED_EDGES = list(nx.karate_club_graph().edges(data="weight"))
KARATE_EDGES = [edge[:2] for edge in KARATE_WEIGHTED_EDGES]
SHUFFLED_KARATE_EDGES = random.Random(1).sample(KARATE_EDGES, len(KARATE_EDGES))
