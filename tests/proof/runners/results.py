def states(run):
    return {name: case.state for name, case in run.tests.items()}


def lacking(run):
    return {name for name, case in run.tests.items() if case.lacks_name}
