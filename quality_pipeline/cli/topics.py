"""`quality topics`: what people ask about, how each topic fares, and changes to the topics."""

from typing import Annotated

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.options import (
    HERE,
    FirstDay,
    Format,
    FormatOption,
    LastDay,
    Limit,
    Model,
    OnlyApp,
    ProjectOption,
    PromptVersion,
    Surface,
    Tag,
    chosen_filters,
    pass_options_on,
    rows_to_list,
)

app = typer.Typer(name="topics")

TopicId = Annotated[int, typer.Argument(metavar="ID", help="The topic's id.")]


@app.callback(invoke_without_command=True)
def topics(
    context: typer.Context,
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    limit: Limit = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """List the topics of the latest 14 days with data, most harm first."""
    if pass_options_on(context):
        return
    from quality_pipeline.cli import topic_view as view
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.reports.browsing import Filters, extent
    from quality_pipeline.reports.topics import list_topics, topic_coverage
    from quality_pipeline.warehouse.project import Project, current_user

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag)
    opened = Project(project)
    days = extent(opened, filters).days
    rows = list_topics(opened, filters, days, current_user())
    listed = rows[: rows_to_list(limit, form)]
    if form is not Format.table:
        write_rows(listed, view.COLUMNS, form)
    elif rows:
        view.print_topics(listed, days)
        view.print_coverage(topic_coverage(opened, filters, days))
    if len(listed) < len(rows):
        say(f"These are {len(listed):,} of {counted(len(rows), 'topic')}; --limit lists more.")
    elif not rows and filters != Filters():
        say("No topics match.")
    elif not rows:
        say("No topics yet. `quality run` makes them once several people ask like questions.")


@app.command()
def show(
    topic_id: TopicId,
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Show one topic: its causes, unanswered questions, examples and sources."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.topic_view import print_topic
    from quality_pipeline.reports.browsing import extent
    from quality_pipeline.reports.topics import topic_detail
    from quality_pipeline.warehouse.project import Project, current_user

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag)
    opened = Project(project)
    days = extent(opened, filters).days
    topic = topic_detail(opened, topic_id, filters, days, current_user())
    if form is Format.table:
        print_topic(topic, days)
    else:
        write_rows([topic], [*topic], form)


@app.command()
def rename(
    topic_id: TopicId,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help='Its name. "" brings the automatic one back.')
    ],
    project: ProjectOption = HERE,
) -> None:
    """Give a topic a name of your own, which it keeps through a refit."""
    from quality_pipeline.insights.topics.records import rename_topic
    from quality_pipeline.warehouse.project import Project

    topic = rename_topic(Project(project), topic_id, name)
    say(f"Topic {topic.topic_id} is now “{topic.name}”.")


@app.command()
def merge(
    topic_id: TopicId,
    into: Annotated[
        int, typer.Argument(metavar="INTO", help="The id of the topic to merge it into.")
    ],
    project: ProjectOption = HERE,
) -> None:
    """Count a topic's turns, past and future, as another's."""
    from quality_pipeline.insights.topics.records import merge_topics
    from quality_pipeline.warehouse.project import Project

    kept = merge_topics(Project(project), topic_id, into)
    say(f"Topic {topic_id} is now part of topic {kept.topic_id}, “{kept.name}”.")


@app.command()
def unmerge(topic_id: TopicId, project: ProjectOption = HERE) -> None:
    """Undo a merge, so that the topic stands alone again."""
    from quality_pipeline.insights.topics.records import unmerge_topic
    from quality_pipeline.warehouse.project import Project

    topic = unmerge_topic(Project(project), topic_id)
    say(f"Topic {topic.topic_id}, “{topic.name}”, is its own again.")


@app.command()
def refit(app: OnlyApp = None, project: ProjectOption = HERE) -> None:
    """Have the next run group the questions afresh. Ids, names and merges are kept."""
    from quality_pipeline.errors import NotFoundError
    from quality_pipeline.insights.topics.records import ask_for_refit
    from quality_pipeline.reports.browsing import named_app
    from quality_pipeline.warehouse.project import Project

    if apps := ask_for_refit(Project(project), named_app(app)):
        say(f"The next `quality run` groups the questions of {counted(apps, 'app')} afresh.")
    elif app is None:
        say("There are no topics to refit yet.")
    else:
        raise NotFoundError(f"the app {app!r} has no topics. `quality topics` lists them.")
