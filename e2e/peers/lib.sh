# Sourced by the scripts beside it. Jars and classes are cached outside the repository.
PEERS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
CACHE=${SIDESTREAM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sidestream}/peers

# classpath kafka|flink: downloads the jars and compiles the sources on first use.
classpath() {
  local dir=$CACHE/$1
  if [ ! -e "$dir/.jars" ] || ! cmp -s "$PEERS/$1/pom.xml" "$dir/pom.xml"; then
    rm -f "$dir/.jars" "$dir"/*.jar
    mkdir -p "$dir" && cp "$PEERS/$1/pom.xml" "$dir/"
    mvn -q -B -f "$dir/pom.xml" dependency:copy-dependencies -DoutputDirectory="$dir" >&2 || return 1
    touch "$dir/.jars"
  fi
  local sum; sum=$(cat "$PEERS/$1"/*.java | cksum)
  if [ "$sum" != "$(cat "$dir/.compiled" 2>/dev/null)" ]; then
    javac -nowarn -proc:none -cp "$dir/*" -d "$dir/classes" "$PEERS/$1"/*.java >&2 || return 1
    echo "$sum" > "$dir/.compiled"
  fi
  echo "$dir/classes:$dir/*"
}
QUIET=-Dorg.slf4j.simpleLogger.defaultLogLevel=${LOG_LEVEL:-error}

# duckdb_folder: installs DuckDB's Node client on first use, and prints where.
duckdb_folder() {
  local dir=$CACHE/duckdb
  if [ ! -e "$dir/.installed" ] || ! cmp -s "$PEERS/duckdb/package.json" "$dir/package.json"; then
    rm -f "$dir/.installed"
    mkdir -p "$dir" && cp "$PEERS/duckdb/package.json" "$dir/"
    npm install --prefix "$dir" --no-package-lock --no-audit --no-fund --ignore-scripts >&2 || return 1
    touch "$dir/.installed"
  fi
  echo "$dir"
}

# go_program: builds the franz-go program on first use, and prints where.
go_program() {
  mkdir -p "$CACHE/go" && go build -C "$PEERS/go" -buildvcs=false -o "$CACHE/go/split" >&2 && echo "$CACHE/go/split"
}
