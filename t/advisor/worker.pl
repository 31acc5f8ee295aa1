# Whatever happens to the advisor's worker, the server goes on, and the view
# says what it can and cannot know.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use File::Copy 'copy';
use ForecastTest;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $node = start_advised_node('main', init => [ allows_streaming => 1 ]);

# The reads whose pages the worker saw arrive.  The server's statistics alone
# would make observed_reads grow.
sub modelled_reads
{
	my ($node) = @_;

	$node->safe_psql('postgres', $SETTLE);
	return (forecast($node, 'round(observed_reads * coalesce(modelled_percent, 0) / 100)'))[0];
}

sub counts_misses
{
	my ($node, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	worker_pid($node);
	my $before = modelled_reads($node);
	my $misses = read_pages($node, 3000, 'random() * 100000');

	return cmp_ok(modelled_reads($node), '>', $before + $misses / 2, "it counts misses $name");
}

# The view's rows, those that have a caveat, and its notices
sub ask
{
	my (undef, @answer) = $node->psql('postgres',
		'SET client_min_messages = notice; SELECT count(*), count(caveat) FROM clocksweep_batch_forecast');

	return "@answer";
}

is( $node->safe_psql('postgres', "$PAUSE SELECT wait_event FROM pg_stat_activity WHERE pid = worker(); $RESUME"),
	server_major() >= 17 ? 'ClocksweepBatchAdvisor' : 'Extension',
	'its wait event has a name where the server allows one');

counts_misses($node, 'at first');
read_pages($node, 5000, 'random() * 3000');
my $pid = worker_pid($node);
$node->safe_psql('postgres', "SELECT pg_cancel_backend($pid), pg_terminate_backend($pid)");
$pid = worker_pid($node, $pid);
counts_misses($node, 'after it was terminated');
is((forecast($node, 'caveat_code'))[-1], 'learning', 'and admits that it knows little');
read_pages($node, 6000, '20000 + i');

$node->safe_psql('postgres', $PAUSE . unwatched(100_000, 'i') . $RESUME);
is(join(' ', forecast($node, 'caveat_code')), join(' ', ('late') x 8), 'a worker that was lapped says so');
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
counts_misses($node, 'after a reset');

# On 15, the catalog hits of our sessions would cast doubt on a smaller pool that seems free.
read_pages($node, 6000, '20000 + random() * 3000');
$node->safe_psql('postgres', $SETTLE);
is(ask(), '8|0 ', 'which clears the caveat');

# DROP DATABASE waits for every process, and puts buffers on the freelist.
fill_database($node, 'doomed');
$node->safe_psql('postgres', 'DROP DATABASE doomed; SELECT clocksweep_batch_reset()');
read_pages($node, 1000, '100001 + i');
my $refilled = modelled_reads($node);
ok($refilled >= 800 && $refilled <= 1200, "it sees $refilled pages arrive for 1000 after DROP DATABASE");

run_pgbench(
	$node, q{
SELECT probe_read('pages', ARRAY(SELECT (random() * 5000)::int FROM generate_series(1, 200)));
SELECT 1 / (count(*) = 8 AND bool_and(coalesce(reads, 0) BETWEEN 0 AND 200000 AND observed_reads BETWEEN 0 AND 200000
                                      AND coalesce(modelled_percent, 0) BETWEEN 0 AND 100))::int FROM clocksweep_batch_forecast;
SELECT clocksweep_batch_reset();
}, '--client=3', '--transactions=100');
is(worker_pid($node), $pid, 'resets under load upset neither view nor worker');

crash($node, $pid);
counts_misses($node, 'after a crash');

for my $mode (qw(smart fast immediate))
{
	my $offset = -s $node->logfile;

	$node->stop($mode);

	# Our own last session may not have gone yet, and be told to.
	unlike(slurp_file($node->logfile, $offset) =~ s/^.* \Q$ENV{PGAPPNAME}\E FATAL: .*//gmr, qr/FATAL|SIGKILL|signal \d/,
		"a $mode shutdown is quiet");
	$node->start;
	worker_pid($node);
}

my $standby = start_standby($node);
counts_misses($standby, 'on a standby');
$pid = worker_pid($standby);
$standby->promote;
counts_misses($standby, 'after promotion');
is(worker_pid($standby), $pid, 'with the same worker');
$standby->stop;

restart_with($node, 'shared_buffers = 16');
$pid = worker_pid($node);
$node->safe_psql('postgres',
	"SELECT probe_read('pages', ARRAY(SELECT generate_series(1, 5000)))");
wait_for($node, 'SELECT min(observed_reads) >= 5000 FROM clocksweep_batch_forecast');
is(worker_pid($node), $pid, 'it runs on the smallest pool');

# The extension's functions would load the installed library beside this copy.
my $copy = PostgreSQL::Test::Utils::tempdir_short . '/clocksweep_batch.so';
copy(pg_config('--pkglibdir') . '/clocksweep_batch.so', $copy) or die "could not copy the library: $!";
my $offset = -s $node->logfile;
restart_with($node, "shared_buffers = 2000\nshared_preload_libraries = '$copy'");
worker_pid($node);
read_pages($node, 3000, 'i');
unlike(slurp_file($node->logfile, $offset), qr/ERROR|FATAL/, 'and from a library outside $libdir');

for my $hook ('request', 'startup')
{
	restart_with($node, "shared_preload_libraries = 'clocksweep_batch,test_sweep'\ntest_sweep.cut_hook = $hook");
	like(ask(), qr/^0\|0 (?!.*max_worker_processes).*NOTICE: .*another library/si,
		"if a library cuts the $hook hook, the view blames that");
}

restart_with($node, "shared_preload_libraries = 'clocksweep_batch'\nmax_worker_processes = 0");
like(ask(), qr/^0\|0 .*NOTICE: .* has not started\nHINT: .*max_worker_processes/,
	'with no free slot the server starts, and the view says why it is empty');

$node->stop;
$node->append_conf('postgresql.conf', 'log_min_messages = notice');
my $output = '';
IPC::Run::run([ $node->installed_command('postgres'), '--single', '-D', $node->data_dir, 'postgres' ],
	'<', \"SELECT clocksweep_batch_reset()\nTABLE clocksweep_batch_forecast\n", '>&', \$output)
  or die "single-user mode failed: $output";
like($output, qr/NOTICE: .* cannot run in single-user mode/, 'so it does in single-user mode');

$node->append_conf('postgresql.conf', 'clocksweep_batch.advisor = off');
$node->start;
like(ask(), qr/^0\|0 .*NOTICE: .* the advisor is off\nHINT:  Turn/, 'and with the advisor off');
restart_with($node, "shared_preload_libraries = ''");
like(ask(), qr/^0\|0 .*HINT: .*shared_preload_libraries/s, 'or not preloaded');

done_testing();
