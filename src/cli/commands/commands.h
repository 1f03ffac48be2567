/* The subcommands. Each gets the arguments from its own name on, and returns the exit status. */
#pragma once

#include "cli/cli.h"

int cli_serve(int argc, char **argv);
int cli_stdio(int argc, char **argv);
int cli_call(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_ask(int argc, char **argv);
int cli_jobs(int argc, char **argv);
int cli_connect(int argc, char **argv);
int cli_doctor(int argc, char **argv);
int cli_calibrate(int argc, char **argv);
int cli_secret(int argc, char **argv);
int cli_login(int argc, char **argv);
int cli_service(int argc, char **argv);
int cli_config(int argc, char **argv);
int cli_token(int argc, char **argv);
int cli_message(int argc, char **argv);
int cli_usage(int argc, char **argv);
