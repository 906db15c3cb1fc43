"""Print a completion script for your shell."""

import argparse

from agentteam.cli.main import COMMANDS, build_parser

EXAMPLE = 'eval "$(agentteam token completion bash)"'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def run(args: argparse.Namespace) -> int:
    import shtab

    print(shtab.complete(build_parser(list(COMMANDS)), shell=args.shell))
    return 0
