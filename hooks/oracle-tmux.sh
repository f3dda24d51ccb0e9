#!/bin/sh
# Starts a coding agent in tmux, with a watcher that nudges it when it has mail.
#
#   oracle-tmux.sh AGENT [SESSION]
#
# ORACLE_CLIENT is the agent's command line (default: claude), and ORACLE_COMMAND the oracle program (default: oracle).
set -eu

agent=${1:-}
case $agent in
  '' | [!A-Za-z0-9]* | *[!A-Za-z0-9_-]*)
    echo "usage: $0 AGENT [SESSION], where AGENT is letters, digits, - and _" >&2
    exit 1
    ;;
esac
session=${2:-oracle-$agent}

# A tmux server that is already running has an environment of its own.
set -- -e "ORACLE_AGENT_NAME=$agent" -e "ORACLE_HOME_DIR=${ORACLE_HOME_DIR:-$HOME/.oracle}" -c "$PWD"
pane=$(tmux new-session -d -P -F '#{pane_id}' -s "$session" "$@" "${ORACLE_CLIENT:-claude}")
tmux split-window -d -l 4 -t "$pane" "$@" -- "${ORACLE_COMMAND:-oracle}" msg watch --agent "$agent" --tmux "$pane"

if [ ! -t 0 ]; then
  echo "Started. Attach with: tmux attach -t $session"
elif [ -n "${TMUX:-}" ]; then
  tmux switch-client -t "$pane"
else
  tmux attach -t "$pane"
fi
