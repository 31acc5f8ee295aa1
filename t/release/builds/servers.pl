# The documented commands that build a server give one that has the patch.
# They take minutes, so this is a part of "make test-full".
use strict;
use warnings FATAL => 'all';

use DocBlocks;
use File::Basename 'dirname';
use NewUser;
use Test::More;

my $home = dirname(fresh_clone());
my $clone = "$home/clocksweep_batch";
rename "$home/my clone", $clone or die "could not rename the clone: $!";

# The reader has unpacked PostgreSQL beside the clone.
shell_ok('unpack the source', $clone, 'tar -C .. -xf "$(scripts/lib/fetch postgresql)"');

# In place of root's rights, install under a directory of our own.  configure
# takes these variables for options: the tests need no ICU, nor fast code.
shell_ok(
	"the README's commands build and install a server",
	$clone,
	qq{sudo() { "\$@" DESTDIR='$home/root'; }\n} . doc_code('README.md', 'sh', './configure'),
	with_icu => 'no',
	CFLAGS => '-O0',
	MAKEFLAGS => '-j2');

my $prefix = "$home/root/usr/local/pgsql";
shell_ok('the extension builds for it', $clone, 'make install', PG_CONFIG => "$prefix/bin/pg_config");

my $node = start_preloading('own', $prefix);
is($node->safe_psql('postgres', 'CREATE EXTENSION clocksweep_batch; SELECT active FROM clocksweep_batch_status'),
	't', 'and its sweep is active there');
$node->stop;

my ($pg_config) = shell_ok('the LWLock page builds its server',
	$clone, doc_code('lwlock/README.md', 'sh', 'make -s server')) =~ m{^(/.*/pg_config)$}m;
shell_ok(
	'from a source that has both patches', $clone, q{
source=${pg_config%/pgsql/*}/source
cat patches/18/*.patch patches/18/optional/lwlock-contention.patch |
	patch --directory="$source" -p1 --reverse --force --dry-run --output=/dev/null},
	pg_config => $pg_config);

done_testing();
