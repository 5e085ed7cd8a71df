#!/bin/sh
# Hadoop's net.topology.script.file.name: prints the rack of each host given, one a line.
#
# Settings come from the environment, or from NAME=value lines in topology.conf beside this file:
#   RACKMAP_URL        the service
#   RACKMAP_TOKEN      its read token
#   RACKMAP_STATE_DIR  where the last good copy is kept
#
# A NameNode keeps a printed rack until it restarts, but tries again after a failure. So this prints only the
# service's answer or, if there is none, a found host's last good rack. Otherwise it prints nothing and fails.

set -fu
umask 077
LC_ALL=C
PATH=${PATH:+$PATH:}/usr/bin:/bin:/usr/local/bin
export LC_ALL PATH

# The NameNode holds a lock while it waits.
DEADLINE_SECONDS=3
# With a slow source, the service replies after this long with what it has, and is not taken to be down.
SOURCE_WAIT_SECONDS=2
PAUSE_SECONDS=30

EXIT_BAD_SETTING=2
EXIT_NO_ANSWER=3

warn() {
  printf 'rackmap: %s\n' "$1" >&2
}

die() {
  warn "$2"
  exit "$1"
}

# The file is read, not run, so a value may hold any character.
read_settings() {
  case $0 in
    */*) settings=${0%/*}/topology.conf ;;
    *) settings=topology.conf ;;
  esac
  url=${RACKMAP_URL-} token=${RACKMAP_TOKEN-} state=${RACKMAP_STATE_DIR-}
  if [ -e "$settings" ]; then
    [ -r "$settings" ] || die $EXIT_BAD_SETTING "cannot read $settings as $(id -un)"
    while read -r line || [ -n "$line" ]; do
      line=${line%[[:space:]]}
      line=${line#export }
      value=${line#*=}
      case $value in \"*\" | \'*\') value=${value#?} value=${value%?} ;; esac
      case $line in
        '' | '#'*) ;;
        RACKMAP_URL=*) url=${url:-$value} ;;
        RACKMAP_TOKEN=*) token=${token:-$value} ;;
        RACKMAP_STATE_DIR=*) state=${state:-$value} ;;
        *) die $EXIT_BAD_SETTING "$settings may only set RACKMAP_URL, RACKMAP_TOKEN and RACKMAP_STATE_DIR" ;;
      esac
    done <"$settings"
  fi
  case $url in
    http://?* | https://?*) ;;
    *) die $EXIT_BAD_SETTING "set RACKMAP_URL to an http or https URL, in the environment or in $settings" ;;
  esac
  case $url in *[[:space:]]*) die $EXIT_BAD_SETTING "RACKMAP_URL must have no white space, nor a comment after it" ;; esac
  case $state in '~'* | *'$'*) die $EXIT_BAD_SETTING "RACKMAP_STATE_DIR is not expanded: spell out ~ and variables" ;; esac
  case $token in *[![:graph:]]*) die $EXIT_BAD_SETTING "RACKMAP_TOKEN must be ASCII with no white space" ;; esac
}

# Leaves $state empty if the folder cannot be used: lookups go on without it.
open_state() {
  if [ -z "$state" ]; then
    user=$(id -u)
    state=${TMPDIR:-/var/tmp}/rackmap-$user
    [ -d "$state" ] || mkdir -p -- "$state"
    # Anyone could have made this folder first, and filled it with false racks.
    if [ -z "$(find "$state" -prune -type d -user "$user" ! -perm -020 ! -perm -002)" ]; then
      warn "$state is not private to this user, so no last good copy is kept: set RACKMAP_STATE_DIR"
      state=
      return
    fi
  fi
  if ! { [ -d "$state/hosts" ] || mkdir -p -- "$state/hosts"; } || [ ! -w "$state/hosts" ]; then
    warn "cannot write to $state, so no last good copy is kept: set RACKMAP_STATE_DIR"
    state=
  fi
}

# The last good copy is a file for each host, so overlapping runs need no lock.
# A write that was cut short has no line end, so `read` fails and the file is ignored.
read_copy() {
  copied_rack=
  [ -n "$state" ] && [ -f "$state/hosts/$1" ] && read -r copied_rack <"$state/hosts/$1"
}

save_copy() {
  [ -z "$state" ] || printf '%s\n' "$2" >"$state/hosts/$1"
}

remove_copy() {
  rm -f -- "$state/hosts/$1"
}

is_paused() {
  [ -n "$state" ] && [ -f "$state/paused" ] && read -r paused_at cause <"$state/paused" || return
  case $paused_at in '' | 0* | *[!0-9]*) return 1 ;; esac
  elapsed=$(($(date +%s) - paused_at))
  # A clock that was set back must not lengthen the pause.
  [ $elapsed -ge 0 ] && [ $elapsed -le $PAUSE_SECONDS ]
}

pause() {
  [ -z "$state" ] || printf '%s %s\n' "$(date +%s)" "$1" >"$state/paused"
}

# One host a line, safe in JSON and as a file name. What cannot be a host becomes "?", which is unknown.
list_hosts() {
  awk 'BEGIN {
    for (i = 1; i < ARGC; i++) {
      host = tolower(ARGV[i])
      gsub(/^[ \t\r\n]+|[ \t\r\n]+$/, "", host)
      print ((host ~ /^[]a-z0-9_.:%[-]+$/ && length(host) <= 1024) ? host : "?")
    }
  }' "$@"
}

# Prints the reply with its headers, any message from curl, and "curl-exit STATUS".
# The token goes through a pipe, as anyone can read a process's arguments.
ask_service() {
  if [ -n "$token" ]; then printf 'Authorization: Bearer %s\n' "$token"; fi | {
    printf '%s\n' "$hosts" | awk '{ printf "%s\"%s\"", (NR == 1 ? "[" : ","), $0 } END { print "]" }' |
      curl -q --silent --show-error --include --globoff --max-time $DEADLINE_SECONDS \
        --header @/dev/fd/3 --header 'Content-Type: application/json' --header 'Accept: application/json' \
        --header "Prefer: wait=$SOURCE_WAIT_SECONDS" --user-agent rackmap-hadoop-script \
        --header 'Expect:' --data-binary @- --url "${url%/}/v1/resolve" 2>&1
    printf '\ncurl-exit %s\n' $?
  } 3<&0
}

# Takes the hosts, an empty line, then what ask_service printed. Prints "up" or "down" and the cause of any
# failure; then for each host "OUTCOME HOST RACK". A 503 that names the failed hosts still answers the others.
# shellcheck disable=SC2016 # An awk program.
READ_REPLY='
  function unescape(text,    parts, count, i) {
    gsub(/\002/, "\"", text)
    count = split(text, parts, "\001")
    text = parts[1]
    for (i = 2; i <= count; i++) text = text "\\" parts[i]
    return text
  }

  # With escaped quotes out of the way, splitting at quotes alternates punctuation and strings.
  function read_json(json,    parts, count, i, field, nulls) {
    gsub(/\\\\/, "\001", json)
    gsub(/\\"/, "\002", json)
    count = split(json, parts, "\"")
    for (i = 2; i < count; i += 2) {
      if (parts[i + 1] ~ /^ *:/) seen[field = parts[i]] = 1
      else if (field == "racks") racks[++answers] = parts[i]
      else if (field == "unknown") unknown[parts[i]] = 1
      else if (field == "detail") detail = ": " unescape(parts[i])
      if (field == "racks") for (nulls = gsub(/null/, "", parts[i + 1]); nulls > 0; nulls--) racks[++answers] = ""
    }
    return json ~ /^[{].*[}]$/
  }

  function matches_request(    i, host) {
    if (answers != total || !("unknown" in seen)) return 0
    for (i = 1; i <= total; i++) {
      if (racks[i] == "" ? status == 200 : racks[i] !~ /^\/[^ \t\\]+$/) return 0
    }
    for (host in unknown) if (!(host in asked)) return 0
    return 1
  }

  !in_reply && $0 == "" { in_reply = 1; next }
  !in_reply { hosts[++total] = $0; asked[$0] = 1; next }
  { sub(/\r$/, "") }
  /^HTTP\/[0-9.]+ / { status = $2 }
  tolower($0) ~ /^rackmap-fallback: *guessed/ { guessed = 1 }
  /^[{]/ { body = $0 }
  match($0, /curl: .*/) { curl_error = substr($0, RSTART) }
  /^curl-exit / { curl_exit = $2 }

  END {
    is_json = read_json(body)
    if (curl_exit != "0") print "down", (curl_error ? curl_error : "curl exited with " curl_exit)
    else if (status != 200 && !(status == 503 && "failed" in seen)) print "down", "HTTP " status detail
    else if (!is_json || !matches_request()) print "down", "the reply is not a rack for each host"
    else if (guessed) print "up", "the service has seen no rack yet, so its fallback is a guess"
    else { print "up", "HTTP " status detail; is_usable = 1 }

    for (i = 1; i <= total; i++) {
      if (!is_usable || racks[i] == "") print "failed", hosts[i]
      else print (hosts[i] in unknown ? "unknown" : "found"), hosts[i], unescape(racks[i])
    }
  }'

# Takes what READ_REPLY printed, brings the last good copy up to date, and prints every rack or fails.
print_racks() {
  read -r service cause
  [ "$service" != down ] || pause "$cause"
  unanswered='' used_copy=''
  while read -r outcome host rack; do
    read_copy "$host" || copied_rack=
    case $outcome in
      found) [ "$rack" = "$copied_rack" ] || save_copy "$host" "$rack" ;;
      unknown) [ -z "$copied_rack" ] || remove_copy "$host" ;;
      failed) rack=$copied_rack used_copy=yes ;;
    esac
    [ -n "$rack" ] || unanswered=${unanswered:-$host}
    printf '%s\n' "$rack"
  done
  [ -z "$unanswered" ] || die $EXIT_NO_ANSWER "no rack for $unanswered, and none in the last good copy: $cause"
  [ -z "$used_copy" ] || warn "answering from the last good copy: $cause"
}

[ $# -gt 0 ] || exit 0
read_settings
open_state
hosts=$(list_hosts "$@") || exit

if is_paused; then
  outcomes=$(
    printf 'paused not asking the service for %s s after: %s\n' $PAUSE_SECONDS "$cause"
    printf '%s\n' "$hosts" | awk '{ print "failed", $0 }'
  ) || exit
else
  outcomes=$({ printf '%s\n\n' "$hosts" && ask_service; } | awk "$READ_REPLY") || exit
fi
racks=$(printf '%s\n' "$outcomes" | print_racks) || exit
printf '%s\n' "$racks"
