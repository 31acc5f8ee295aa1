# The extension on Debian's stock server, then to our server and back, by the
# commands in the documentation.
use strict;
use warnings FATAL => 'all';

use DocBlocks;
use Test::More;

plan skip_all => 'this installs packages; run it with "make test-packages"'
  unless -e '/throw-away-root';

my %steps = map { $_->{step} => $_ }
  grep { $_->{step} } map { doc_blocks($_, 'sh') } doc_pages();
my %not_run = %steps;

# Run a script that must succeed, and return its output.
sub run_script
{
	my ($script) = @_;

	open my $pipe, '-|', 'bash', '-ec', "exec 2>&1 </dev/null\n$script"
	  or die "could not run bash: $!";
	my $output = do { local $/; <$pipe> };
	close $pipe or die "failed: $script\n$output";
	return $output =~ s/\n\z//r;
}

sub sql
{
	local $ENV{QUERY} = shift;
	return run_script('cd /; runuser -u postgres -- psql -XAtqc "$QUERY"');
}

# Run a block of the documentation, as root or as the given user.
sub step
{
	my ($name, $user) = @_;
	my $block = $steps{$name} or die "the documentation has no step \"$name\"";

	note "step \"$name\" at $block->{where}";
	delete $not_run{$name};
	local $ENV{CODE} = $block->{code};
	return run_script(
		$user ? qq{runuser -u $user -- bash -ec "\$CODE"} : $block->{code});
}

sub server_version { return sql('SHOW server_version') }
sub active         { return sql('SELECT active FROM clocksweep_batch_status') }
sub checksum       { return sql('SELECT count(*), sum(hashtext(t::text)) FROM t') }

sub package_version
{
	return run_script(q{dpkg-query -W -f '${Version}' postgresql-15});
}

sub installcheck
{
	return run_script(
		'runuser -u postgres -- make installcheck || { cat regression.diffs; exit 1; }');
}

# Where systemd runs, installing a server does this.
sub restart { return run_script('pg_ctlcluster 15 main restart') }

run_script(
	q{
echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
apt-get install postgresql-common
chown -R postgres: .
echo 'create_main_cluster = false' >>/etc/postgresql-common/createcluster.conf
apt-get install "postgresql-15=$SERVER_VERSION" postgresql-15-pgtap
pg_createcluster 15 main --port=5432 --start \
	-o listen_addresses= -o shared_buffers=20011 -o fsync=off
});
sql(q{CREATE TABLE t AS SELECT g, repeat('x', 900) FROM generate_series(1, 1000) g});
my $data = checksum();
unlike(server_version(), qr/clocksweep/, 'we start on a stock server');
like(step('need'), qr/answer +\| no:/, 'which, being idle, has no need');

# The headers are Debian's newest, and the server is its oldest.
like(run_script('make deb-extension || true'),
	qr/error: build tools are missing/, 'missing build tools are named');
step('tools');
is(package_version(), $ENV{SERVER_VERSION}, 'installing them does not upgrade the server');
my @packages = glob 'dist/debian/*';
like("@packages", qr/postgresql-15-clocksweep-batch_/, 'make deb built the extension too');
unlink grep { /clocksweep-batch/ } @packages;
my $start = time;
step('build', 'postgres');
note 'the build took ', time - $start, ' s';
is_deeply([ glob 'dist/debian/*' ], \@packages,
	'a build without root makes the same packages, and keeps the others');

my ($package) = glob 'dist/debian/postgresql-15-clocksweep-batch_*.deb';
is( join(', ', run_script("dpkg-deb --field $package Depends") =~ /(postgresql[^,]*)/g),
	'postgresql-15 (>= 15.1)',
	'the extension accepts any minor version from the first that it supports');
unlike(run_script("dpkg-deb --contents $package"), qr{/bench/}, 'the package leaves out the benchmarks');

# A server that did not build the package can lack what it depends on.
run_script('apt-get remove libnuma1');
step('extension');
is(package_version(), $ENV{SERVER_VERSION}, 'installing it does not upgrade the server');
is(sql('SELECT sweep, server_patched FROM clocksweep_batch_clock'),
	'server|f', 'the clock needs no restart');
like(
	installcheck(),
	qr/pgtap_\w+ +\.\.\. ok.*All \d+ tests passed.*^Skipping preloaded: /ms,
	'make installcheck passes on the stock server, and says what it skips');

# This replaces only the server: the library was built for a stock one.
step('install');
restart();
like(server_version(), qr/\Q$ENV{SERVER_VERSION}\E\+clocksweep1/,
	'the server is ours, and says so');
step('preload');
is(active(), 't', 'the sweep is active');
is(checksum(), $data, 'with the data of the stock server');
like(
	run_script(
		'cd /; runuser -u postgres -- psql -X -f /usr/share/doc/postgresql-15-clocksweep-batch/examples/report.sql'),
	qr/^Server: PostgreSQL 15\S*, patched primary.*^Next: +Start the advisor/ms,
	'the package has the report, which runs');

# More than the pool holds, and not through a ring.
sql(q{
SET clocksweep_batch.batch_size = 32;
INSERT INTO t SELECT g, repeat('y', 900) FROM generate_series(1, 200000) g});
is(sql('SELECT allocations > 0 AND claims * 4 < ticks FROM clocksweep_batch_status'),
	't', 'it evicts in batches');
$data = checksum();

like(
	installcheck(),
	qr/pgtap_\w+ +\.\.\. ok.*All \d+ tests passed\W*Skipping forecast: [^\n]*\nSkipping writer: [^\n]*\z/s,
	'on ours, make installcheck skips only the tests that need the advisor and a smaller pool');

SKIP:
{
	skip 'Debian has no newer server at present', 1
	  if run_script('apt-cache policy postgresql-15') =~ /Candidate: \S+clocksweep/;

	run_script('apt-get upgrade');
	restart();
	is(active(), 't', 'the hold keeps an update from replacing the server');
}

step('stock');
restart();
unlike(server_version(), qr/clocksweep/, 'the stock server is back');
note server_version();
like(
	run_script('cat /var/log/postgresql/postgresql-15-main.log'),
	qr/WARNING: +clocksweep_batch is inactive: the server was built without/,
	'it starts with the warning');
is(active(), 'f', 'and its own sweep');
is(checksum(), $data, 'and all the data');

step('install');
restart();
is(active(), 't', 'installing our server again is all it takes to resume');

# The rollback, with a second line that pg_conftool would overlook
run_script(
	q{echo "shared_preload_libraries = 'clocksweep_batch'" >/etc/postgresql/15/main/conf.d/ours.conf});
{
	local $ENV{CODE} = doc_code('docs/runbook.md', 'sql', 'pg_reload_conf');
	run_script('cd /; runuser -u postgres -- psql -X --set=ON_ERROR_STOP=1 <<<"$CODE"');
}
run_script(
	q{timeout 180 sh -c 'until runuser -u postgres -- psql -XAtc "SHOW clocksweep_batch.enabled" | grep -qx off; do sleep 0.1; done'}
);
is(active(), 'f', 'rollback: a reload stops the sweep');
my %preloading = step('unload') =~ m{^ (/\S+) +\| +(\d+) }gm;
is(keys %preloading, 2, 'rollback: both files that preload the library are listed');
ok(!eval { step('remove') } && $@ =~ /^Still preloaded in: \//m,
	'rollback: the package cannot be removed yet');
run_script("sed -i $preloading{$_}d $_") for keys %preloading;
unlike(step('restart'), qr/clocksweep_batch/, 'rollback: without those lines, SHOW has none');
like(sql('SELECT inactive_reason FROM clocksweep_batch_status'),
	qr/not loaded via/, 'rollback: the library is not preloaded');
step($_) for qw(drop remove stock);
restart();
is(run_script(q{find /usr /etc/postgresql -name '*clocksweep*'}),
	'', 'rollback: no file is left');
is( run_script(
		'cat /etc/postgresql/15/main/postgresql.conf ~postgres/15/main/postgresql.auto.conf | grep ^[^#]*clocksweep || true'
	),
	'',
	'nor any setting');
is(checksum(), $data, 'and the data is whole');

is(join(' ', sort keys %not_run), '', 'every documented step was run');

done_testing();
