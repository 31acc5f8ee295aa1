# A new process maps its victims' memory ahead, and so takes few page faults.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $buffers = 8009;
my $half = 4000;

# An I/O worker would take the faults in a session's stead.
my $node = start_node(
	'main',
	init => [ allows_streaming => 1 ],
	conf => "shared_buffers = $buffers\nhuge_pages = off\nwal_keep_size = 1GB\n$QUIET"
	  . (server_major() >= 18 ? 'io_method = sync' : ''));
sparse_table($node, 4 * $half);
$node->safe_psql('postgres', 'CREATE EXTENSION pg_prewarm');

sub faults
{
	my ($pid) = @_;

	return (split ' ', slurp_file("/proc/$pid/stat") =~ s/.*\)//r)[7];
}

# A statement that reads the next half a pool of pages, all of them misses
my $halves = 0;

sub next_read
{
	my $first = $halves++ % 4 * $half;

	return "SELECT pg_prewarm('pages', first_block => $first, last_block => $first + $half - 1)";
}

# The faults for each page as a session, by default a new one, makes such a read
sub faults_per_page
{
	my $session = shift // $node->background_psql('postgres');
	my $pid = $session->query_safe('SELECT pg_backend_pid()');
	my $before = faults($pid);

	$session->query_safe(next_read());
	my $faults = faults($pid) - $before;
	$session->quit;
	return $faults / $half;
}

# This session takes three pools of victims while nearly all buffers are empty.
my $old = $node->background_psql('postgres');
my $pid = $old->query_safe("SELECT pg_backend_pid() FROM probe_sweep(3 * $buffers)");
my ($kilobytes) = slurp_file("/proc/$pid/status") =~ /^RssShmem:\s*(\d+)/m;

$node->safe_psql('postgres', next_read()) for 1 .. 4;
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
my $stock = faults_per_page();
plan skip_all => 'this kernel gives shared memory large pages' if $stock < 1;
set_and_reload($node, 'clocksweep_batch.enabled', 'on');

# AddressSanitizer reads a byte of its own for every eight that we read, and so
# takes a fault for every 32 kB of the pool.  Stock takes eight for as much.
my $sanitizer = $ENV{ASAN_OPTIONS} ? 1 / 8 : 0;

cmp_ok($kilobytes, '<', $buffers * 8 / 3, 'empty buffers get no memory from being victims');
cmp_ok(faults_per_page($old) / $stock, '>', 0.7, 'after three pools of victims, a session stops');

for my $size (1, 64)
{
	set_and_reload($node, 'clocksweep_batch.batch_size', $size);
	cmp_ok(faults_per_page() / $stock, '<', 0.2 + $sanitizer, "a new one saves faults with a limit of $size");
}

# A parallel worker is gone too soon for us, so it reads its own count.
$node->safe_psql(
	'postgres', q{
CREATE FUNCTION faults_of(statement text) RETURNS int PARALLEL SAFE LANGUAGE plpgsql AS $$
DECLARE
	query text := $q$SELECT split_part(split_part(pg_read_file('/proc/self/stat'), ') ', 2), ' ', 8)$q$;
	before int;
	after int;
BEGIN
	EXECUTE query INTO before;
	EXECUTE statement;
	EXECUTE query INTO after;
	RETURN after - before;
END $$});
my $force = server_major() >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';
my ($in_worker, $leader_swept) = split /\n/, $node->safe_psql(
	'postgres', "SET $force = on; SELECT faults_of(\$\$" . next_read() . q{$$);
SELECT coalesce(sum(allocations), 0) > 1000 FROM clocksweep_batch_backends WHERE pid = pg_backend_pid()});
is($leader_swept, 'f', 'a parallel worker makes the next read');
cmp_ok($in_worker / $half / $stock, '<', 0.2 + $sanitizer, 'and it saves faults too');

# Queries fill a standby's pool, so that replay has mapped none of it.
$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
$standby->safe_psql('postgres', "SELECT pg_prewarm('pages')");
$pid = $standby->safe_psql('postgres',
	"SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'");
my $before = faults($pid);
$node->safe_psql(
	'postgres', qq{
CREATE TABLE t (filler text) WITH (fillfactor = 10);
INSERT INTO t SELECT repeat('x', 500) FROM generate_series(1, $half)});
$node->wait_for_catchup($standby);
cmp_ok((faults($pid) - $before) / $half / $stock, '<', 0.2 + $sanitizer, 'so does replay');

set_and_reload($node, 'clocksweep_batch.probation', 'on');
$node->safe_psql('postgres', next_read()) for 1 .. 8;
cmp_ok(faults_per_page() / $stock, '<', 0.3 + $sanitizer, 'and a session under probation');

done_testing();
