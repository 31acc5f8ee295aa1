# From Debian's stock server to our packages and back, by the commands in the
# documentation.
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

# Run a block of the documentation.
sub step
{
	my ($name) = @_;
	my $block = $steps{$name} or die "the documentation has no step \"$name\"";

	note "step \"$name\" at $block->{where}";
	delete $not_run{$name};
	return run_script($block->{code});
}

sub server_version { return sql('SHOW server_version') }
sub active         { return sql('SELECT active FROM clocksweep_batch_status') }
sub checksum       { return sql('SELECT count(*), sum(hashtext(t::text)) FROM t') }

# Where systemd runs, installing a server does this.
sub restart { return run_script('pg_ctlcluster 15 main restart') }

run_script(
	q{
echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
apt-get install postgresql-common
echo 'create_main_cluster = false' >>/etc/postgresql-common/createcluster.conf
apt-get install "postgresql-15=$SERVER_VERSION" postgresql-15-pgtap
pg_createcluster 15 main --port=5432 --start \
	-o listen_addresses= -o shared_buffers=20011 -o fsync=off
});
sql(q{CREATE TABLE t AS SELECT g, repeat('x', 900) FROM generate_series(1, 1000) g});
my $data = checksum();
unlike(server_version(), qr/clocksweep/, 'we start on a stock server');
like(step('need'), qr/answer +\| no:/, 'which, being idle, has no need');

step('install');
restart();
like(server_version(), qr/\Q$ENV{SERVER_VERSION}\E\+clocksweep1/,
	'the server is ours, and says so');
step('preload');
is(active(), 't', 'the sweep is active');
is(checksum(), $data, 'with the data of the stock server');

# More than the pool holds, and not through a ring.
sql(q{
SET clocksweep_batch.batch_size = 32;
INSERT INTO t SELECT g, repeat('y', 900) FROM generate_series(1, 200000) g});
is(sql('SELECT allocations > 0 AND claims * 4 < ticks FROM clocksweep_batch_status'),
	't', 'it evicts in batches');
$data = checksum();

like(
	run_script(
		q{
chown postgres: .
runuser -u postgres -- make installcheck || { cat regression.diffs; exit 1; }}),
	qr/pgtap_\w+ +\.\.\. ok.*All \d+ tests passed/s,
	'make installcheck, with pgTAP');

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

step('disable');
run_script(
	q{timeout 180 sh -c 'until runuser -u postgres -- psql -XAtc "SHOW clocksweep_batch.enabled" | grep -qx off; do sleep 0.1; done'}
);
is(active(), 'f', 'rollback: a reload stops the sweep');
step($_) for qw(unload restart);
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
