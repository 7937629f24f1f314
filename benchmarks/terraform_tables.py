"""Formats the results of `terraform_study.py` as the paper's tables and figure."""

from collections import defaultdict
from statistics import fmean, median

import terraform_paper as paper

METRIC_TITLES = {"auc": "AUC", "mcc": "MCC", "g_mean": "G-mean"}
MAX_PLOTTED_FEATURES = 20


def render_all_tables(projects):
    measurable = [project for project in projects if is_measurable(project["models"])]
    yield "Table 1: the projects", render_project_statistics(projects)
    yield (
        f"Table 2: means over the {len(measurable)} windows that can be measured",
        render_model_means(measurable),
    )
    for metric, title in METRIC_TITLES.items():
        yield f"Table 2: {title} (rank)", render_project_metric(projects, metric)
    if not all("drift" in project for project in projects):
        return
    yield "Table 3: LightGBM's top features (rank)", render_top_features(measurable)
    yield "Figure 2: features by median rank", render_median_ranks(measurable)
    yield "Table 4: LightGBM on old and recent rows (rank)", render_drift(projects)
    yield "The authors' own tables", render_authors_tables(projects)


def render_markdown_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def is_measurable(result):
    return result["models"][0]["measures"]["auc"] is not None


def format_number(value):
    return "" if value is None else f"{value:z.2f}"


def format_ranked_metric(model, metric):
    rank = model["ranks"].get(metric)
    return format_number(model["measures"][metric]) + (f" ({rank})" if rank else "")


def format_test_counts(result):
    return f"{result['defective']} / {result['tested']}"


def render_project_statistics(projects):
    header = ["Project", "Commits", "paper", "Changed blocks", "paper", "Defective", "paper"]
    header += ["Last six months: defective / blocks", "in commits"]
    rows = [
        [
            *(p["repo"], f"{p['commits']:,}", f"{p['paper_commits']:,}"),
            *(f"{p['blocks']:,}", f"{p['paper_changed_blocks']:,}"),
            *(f"{p['defective'] / p['blocks']:.0%}", f"{p['paper_defective_share']:.0%}"),
            *(format_test_counts(p["models"]), p["models"]["defective_commits"]),
        ]
        for p in projects
    ]
    return render_markdown_table(header, rows)


def render_model_means(projects):
    rows = []
    for position, name in enumerate(projects[0]["model_names"] if projects else ()):
        index = paper.MODELS.index(name)
        results = [project["models"]["models"][position] for project in projects]
        row = [f"`{name}`"]
        for metric in METRIC_TITLES:
            wins = sum(result["ranks"].get(metric) == 1 for result in results)
            row.append(f"{fmean(result['measures'][metric] for result in results):z.3f} ({wins})")
            row.append(f"{paper.MEANS[metric][index]:.3f} ({paper.WINS[metric][index]})")
        rows.append(row)
    sizes = [project["models"]["size"] for project in projects]
    if sizes:
        means = [f"{fmean(size['measures'][metric] for size in sizes):.3f}" for metric in METRIC_TITLES]
        rows.append(["best size", *(cell for mean in means for cell in (mean, ""))])
        added = fmean(size["candidates"]["lines_added"] for size in sizes)
        rows.append(["lines added", f"{added:.3f}", *[""] * 5])
    return render_markdown_table(
        ["Model", *(c for title in METRIC_TITLES.values() for c in (f"{title} (wins)", "paper"))], rows
    )


def render_project_metric(projects, metric):
    published = [f"paper_lightgbm_{metric}"] if metric != "g_mean" else []
    header = ["Project", "Defective / tested", *["paper's `lightgbm`"] * len(published)]
    rows = [
        [
            *(
                p["name"],
                format_test_counts(p["models"]),
                *(format_number(p[column]) for column in published),
            ),
            *(format_ranked_metric(model, metric) for model in p["models"]["models"]),
            format_number(p["models"]["size"]["measures"][metric]),
        ]
        for p in projects
    ]
    model_headings = [f"`{name}`" for name in projects[0]["model_names"]]
    return render_markdown_table([*header, *model_headings, "best size"], rows)


def get_importance(project):
    return project["importance"]["models"][0]["importance"]


def render_top_features(projects):
    rows = [
        [
            *(p["name"], p["models"]["defective"]),
            ", ".join(f"`{entry['feature']}` ({entry['rank']})" for entry in get_importance(p)[:3]),
            paper.TOP_FEATURES[p["name"]],
        ]
        for p in projects
    ]
    return render_markdown_table(["Project", "Defective", "Ours", "paper"], rows)


def collect_feature_ranks(projects):
    """Return the ranks in `projects` of the top features, among those that at least half of them used."""
    ranks = defaultdict(list)
    measurable = [project for project in projects if get_importance(project)]
    for project in measurable:
        for entry in get_importance(project):
            ranks[entry["feature"]].append(entry["rank"])
    common = [(name, values) for name, values in ranks.items() if 2 * len(values) >= len(measurable)]
    return dict(sorted(common, key=lambda item: (median(item[1]), fmean(item[1])))[:MAX_PLOTTED_FEATURES])


def render_median_ranks(projects):
    rows = [
        [f"`{name}`", f"{median(ranks):g}", len(ranks)]
        for name, ranks in collect_feature_ranks(projects).items()
    ]
    return render_markdown_table(["Feature", "Median rank", "Projects"], rows)


def plot_feature_ranks(projects, path):
    import matplotlib as mpl
    from matplotlib.figure import Figure

    ranks = collect_feature_ranks(projects)
    plot = Figure(figsize=(8, 6), layout="constrained")
    axes = plot.subplots()
    labels = [f"{name} ({len(values)})" for name, values in ranks.items()]
    axes.boxplot(list(ranks.values()), tick_labels=labels, orientation="horizontal")
    axes.invert_yaxis()
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="Scott-Knott ESD rank in a project (1 is most important)", ylabel="Feature (projects)")
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "foreshock"}):
        plot.savefig(path, metadata={"Date": None})


def render_drift(projects):
    def build_row(project):
        result = project["drift"]
        cells = [
            format_ranked_metric(model, metric) for metric in METRIC_TITLES for model in result["models"]
        ]
        return [
            project["name"],
            format_test_counts(result),
            *map(format_number, paper.DRIFT_AUC[project["name"]]),
            *cells,
        ]

    measurable = [project for project in projects if is_measurable(project["drift"])]
    ages = [[project["drift"]["models"][age] for project in measurable] for age in (0, 1)]
    rows = list(map(build_row, projects))
    if measurable:
        published = [
            format_number(fmean(paper.DRIFT_AUC[p["name"]][age] for p in measurable)) for age in (0, 1)
        ]
        means = [
            format_number(fmean(m["measures"][name] for m in models))
            for name in METRIC_TITLES
            for models in ages
        ]
        wins = [sum(m["ranks"].get(name) == 1 for m in models) for name in METRIC_TITLES for models in ages]
        rows += [["Mean", "", *published, *means], ["Wins", "", "", "", *wins]]
        rows.append(
            ["Wins in the paper", "", "", "", *(n for name in METRIC_TITLES for n in paper.DRIFT_WINS[name])]
        )
    header = ["Project", "Defective / tested", "paper's AUC, old", "recent"]
    return render_markdown_table(
        [*header, *(c for title in METRIC_TITLES.values() for c in (f"{title}, old", "recent"))], rows
    )


def render_authors_tables(projects):
    rows = [
        [
            *(p["name"], variant, format_test_counts(result)),
            *(format_number(model["measures"]["auc"]) for model in result["models"]),
            format_number(result["models"][0]["measures"]["mcc"]),
            f"{p['paper_lightgbm_auc']:.2f} / {p['paper_lightgbm_mcc']:.2f}",
        ]
        for p in projects
        for variant, result in p.get("authors", {}).items()
    ]
    header = ["Project", "Rows", "Defective / tested", *(f"AUC `{name}`" for name in paper.MODELS[:6])]
    return render_markdown_table([*header, "MCC `lightgbm`", "paper's `lightgbm` AUC / MCC"], rows)
