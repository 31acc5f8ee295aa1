# Faults under write load, and the checks that follow them.
package SweepFaults;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Utils;
use SweepAudit;
use SweepTest;
use Test::More;

our @EXPORT = qw(
  @GENTLE_FAULTS @CRASHES start_fault_node survives amcheck_is_clean final_checks
);

# Sessions outlive the first kind, but not the second.
our @GENTLE_FAULTS = qw(cancel terminate restart_bgwriter stop_backend flip_probation);
our @CRASHES = qw(kill_backend immediate_shutdown);

my $CLIENTS = 4;
my $kills = 0;

# Mixed into pgbench's own script, so that batches of all kinds are about
my $VARIETY = random_settings(2, 64) . q{
\set aid random(1, 199000)
SELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN :aid AND :aid + 1000;
};

# A cluster with checksums, and with pgbench's tables at four times its pool.
sub start_fault_node
{
	my $node = start_audited_node(
		'main',
		init => [ extra => ['--data-checksums'] ],
		conf => q{
restart_after_crash = on
bgwriter_delay = 10ms
max_wal_size = 64MB
clocksweep_batch.advisor = on
});

	$node->safe_psql('postgres', 'CREATE EXTENSION amcheck');
	pgbench_init($node, 2);
	return $node;
}

sub signal
{
	my ($signal, $pid) = @_;

	kill $signal, $pid or die "could not send SIG$signal to $pid: $!";
	return;
}

# Wait until the load has made so many more allocations.
sub let_load_run
{
	my ($node, $allocations) = @_;
	my $so_far = q{
SELECT coalesce(sum(allocations), 0) FROM clocksweep_batch_backends
JOIN pg_stat_activity USING (pid) WHERE application_name = 'pgbench'};
	my $goal = $node->safe_psql('postgres', $so_far) + $allocations;

	return wait_for($node, "SELECT ($so_far) >= $goal");
}

# Each takes the node and the process ID of one of pgbench's backends.
my %inject = (

	# An idle backend ignores a cancel.  pgbench disconnects after the error.
	cancel => sub {
		my ($node, $pid) = @_;

		wait_for($node,
			"SELECT count(pg_cancel_backend(pid)) = 0 FROM pg_stat_activity WHERE pid = $pid"
		);
	},

	terminate => sub {
		my ($node, $pid) = @_;

		$node->safe_psql('postgres',
			"SELECT pg_terminate_backend($pid, 180000)") eq 't'
		  or die "backend $pid did not exit";
	},

	restart_bgwriter => sub {
		my ($node) = @_;
		my $writer =
		  "FROM pg_stat_activity WHERE backend_type = 'background writer'";
		my $old = $node->safe_psql('postgres', "SELECT pid $writer");

		signal('TERM', $old);
		wait_for($node, "SELECT pid <> $old $writer");

		# The new one must go on cleaning.
		my $cleaned = $node->safe_psql('postgres',
			'SELECT buffers_clean FROM pg_stat_bgwriter');
		wait_for($node,
			"SELECT buffers_clean > $cleaned FROM pg_stat_bgwriter");
	},

	# A session of its own, since pgbench's could be stopped with a lock that
	# the others need, and then the hand would stand still.
	stop_backend => sub {
		my ($node) = @_;
		my $session = $node->background_psql('postgres');
		my $pid = $session->query_safe('SELECT pg_backend_pid()');

		$session->query_safe('SET clocksweep_batch.adaptive = off; BEGIN');
		1 until $session->query_safe(
			qq{
SELECT probe_sweep(1) \\gset
SELECT held_buffers > 8 FROM clocksweep_batch_backends WHERE pid = $pid}) eq 't';

		signal('STOP', $pid);
		my $passes = status($node, 'complete_passes');
		my $adopted = $node->poll_query_until(
			'postgres', qq{
SELECT probe_sweep(10000) IS NOT NULL AND b.held_buffers = 0 AND s.complete_passes > $passes + 50
FROM clocksweep_batch_status s, clocksweep_batch_backends b WHERE pid = $pid});
		signal('CONT', $pid);
		$adopted or die 'the sweep did not go on without the stopped backend';

		$session->query_safe(
			q{
UPDATE pgbench_accounts SET filler = 'woken' WHERE aid BETWEEN 5000 AND 7000 AND aid % 60 = 0;
COMMIT});
		$session->quit;
	},

	# On and off, and back to what it was
	flip_probation => sub {
		my ($node) = @_;
		my $old = $node->safe_psql('postgres', 'SHOW clocksweep_batch.probation');

		for my $value (qw(on off), $old)
		{
			set_and_reload($node, 'clocksweep_batch.probation', $value);
			let_load_run($node, 100);
		}
	},

	# This one may well die with a buffer header locked.
	kill_backend => sub {
		my ($node) = @_;
		my ($sweeper) = start_pgbench($node, 'SELECT probe_sweep(1e15::bigint)');
		my $it = q{
FROM clocksweep_batch_backends JOIN pg_stat_activity USING (pid)
WHERE query LIKE 'SELECT probe_sweep%' AND ticks > 10000};

		wait_for($node, "SELECT count(*) = 1 $it");
		my $offset = -s $node->logfile;
		signal('KILL', $node->safe_psql('postgres', "SELECT pid $it"));
		$kills++;
		$sweeper->finish;
		$node->wait_for_log(qr/ready to accept connections/, $offset);
	},

	immediate_shutdown => sub {
		my ($node) = @_;

		$node->stop('immediate');
		$node->start;
	},);

# Inject a fault under load, and test the data and the sweep afterwards.
# Further arguments are for pgbench.
sub survives
{
	my ($node, $fault, @options) = @_;
	my ($load) = start_pgbench($node, $VARIETY, '--builtin=tpcb-like@9',
		"--client=$CLIENTS", '--time=600', @options);
	my $clients = "FROM pg_stat_activity WHERE application_name = 'pgbench'";

	wait_for($node, "SELECT count(*) = $CLIENTS $clients");
	let_load_run($node, 100 + int rand 500);
	$inject{$fault}->(
		$node,
		pick(split /\n/, $node->safe_psql('postgres', "SELECT pid $clients")));
	let_load_run($node, 100) unless grep { $_ eq $fault } @CRASHES;

	# Its clients vanish in the middle of their transactions.
	$load->kill_kill;
	wait_for($node, "SELECT count(*) = 0 $clients");

	like(
		$node->safe_psql(
			'postgres', q{
SELECT (SELECT sum(delta) FROM pgbench_history), (SELECT sum(abalance) FROM pgbench_accounts),
	(SELECT sum(tbalance) FROM pgbench_tellers), (SELECT sum(bbalance) FROM pgbench_branches)}),
		qr/^(-?\d+)\|\1\|\1\|\1$/,
		"balances add up after $fault");
	ticks_add_up($node, "after $fault");
	return;
}

sub amcheck_is_clean
{
	my ($node, $name) = @_;

	return $node->command_ok([ 'pg_amcheck', '--heapallindexed', 'postgres' ],
		"pg_amcheck is clean $name");
}

# Stop the server, and test what only then can be.
sub final_checks
{
	my ($node) = @_;

	stop_and_audit($node, 'after all faults');
	command_ok([ 'pg_checksums', '--check', '--pgdata', $node->data_dir ],
		'page checksums are right');

	# The server restarts after a crash, which could hide one that we did not cause.
	my $log = slurp_file($node->logfile);
	is_deeply([ $log =~ /was terminated by signal (\d+)/g ],
		[ (9) x $kills ], 'the only crashes were ours');
	is_deeply([ $log =~ /^.*(?:TRAP|PANIC|sweep audit: wrong|invalid page).*/mg ],
		[], 'the log has no sign of damage');
	return;
}

1;
