#!/bin/sh
# Runs its arguments with Node. Version managers and editor updates remove old runtimes, so no single path can be relied on.

# These were found fit at setup.
chosen=$ORACLE_NODES
unset ORACLE_NODES
while [ -n "$chosen" ]; do
  node=${chosen%%:*}
  [ -x "$node" ] && exec "$node" "$@"
  chosen=${chosen#"$node"}
  chosen=${chosen#:}
done

# A client that was started from the desktop has no version manager on its PATH.
data=${XDG_DATA_HOME:-$HOME/.local/share}
for node in \
  "$(command -v node)" \
  "${NVM_DIR:-$HOME/.nvm}"/versions/node/*/bin/node \
  "${XDG_CONFIG_HOME:-$HOME/.config}"/nvm/versions/node/*/bin/node \
  "${FNM_DIR:-$data/fnm}"/node-versions/*/installation/bin/node \
  "$HOME"/.fnm/node-versions/*/installation/bin/node \
  "$HOME/Library/Application Support"/fnm/node-versions/*/installation/bin/node \
  "${VOLTA_HOME:-$HOME/.volta}"/tools/image/node/*/bin/node \
  "${ASDF_DATA_DIR:-$HOME/.asdf}"/installs/nodejs/*/bin/node \
  "${MISE_DATA_DIR:-$data/mise}"/installs/node/*/bin/node \
  "$HOME"/.nodenv/versions/*/bin/node \
  /opt/homebrew/bin/node /usr/local/bin/node /usr/bin/node; do
  [ -x "$node" ] &&
    "$node" -e 'process.exit(+(process.versions.node.localeCompare("@MIN_NODE@", "en", { numeric: true }) < 0))' </dev/null >/dev/null 2>&1 &&
    exec "$node" "$@"
done

echo 'Error: Agent Oracle found no Node @MIN_NODE@ or later. Install one, and run its setup again.' >&2
exit 127
