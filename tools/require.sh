#!/bin/sh
# require.sh PACKAGE CHECK...: installs a Debian package unless the command CHECK succeeds.
package=$1
shift
"$@" > /dev/null 2>&1 && exit 0
if [ "$(id -u)" = 0 ] && command -v apt-get > /dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive exec apt-get install -y -qq --no-install-recommends "$package"
fi
echo "$package is missing. On Debian or Ubuntu: sudo apt-get install $package" >&2
exit 1
