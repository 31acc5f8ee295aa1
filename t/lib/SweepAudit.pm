# Clusters that sweep all the time, and are audited when they stop.
package SweepAudit;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

our @EXPORT = qw(
  start_audited_node stop_and_audit pgbench_init seed_random cases seed_case pick
);

# As start_node(), but with a small pool whose freelist is empty after every
# start.  Few enough backends are allowed that batches of 16 are not capped.
sub start_audited_node
{
	my ($name, %options) = @_;

	return start_node(
		$name, %options,
		preload => 'clocksweep_batch,test_sweep',
		conf => qq{
shared_buffers = 1009
max_connections = 12
max_worker_processes = 4
max_wal_senders = @{[ $options{streaming} ? 3 : 0 ]}
wal_level = @{[ $options{streaming} ? 'logical' : 'minimal' ]}
autovacuum_max_workers = 3
clocksweep_batch.batch_size = 16
} . (server_major() >= 18 ? "autovacuum_worker_slots = 3\n" : '')
		  . ($options{conf} // ''));
}

# Stop the server, and test that it has swept, and accounted for all ticks.
sub stop_and_audit
{
	my ($node, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $offset = -s $node->logfile;

	$node->stop;
	return like(
		slurp_file($node->logfile, $offset),
		qr/sweep audit: exact passes \d+ ticks [1-9]/,
		"ticks add up at shutdown $name");
}

# Create pgbench's tables.  Each unit of scale is about 1,900 pages.
sub pgbench_init
{
	my ($node, $scale) = @_;

	system_or_bail($node->installed_command('pgbench'),
		'--initialize', '--quiet', "--scale=$scale",
		$node->connstr('postgres'));
	return;
}

# Seed rand() from SEED or by chance, and print how to repeat the run.
sub seed_random
{
	my $seed = $ENV{SEED} || 1 + int rand 1e9;

	BAIL_OUT("SEED must be a number of at most 10 digits, not \"$seed\"")
	  unless $seed =~ /^\d{1,10}$/a;
	diag "$0: SEED=$seed";
	srand $seed;
	return $seed;
}

# The numbers of a hunt's cases: CASES is how many, or a range such as 41-60.
sub cases
{
	my ($default) = @_;
	my $cases = $ENV{CASES} || $default;
	my ($first, $last) = $cases =~ /^(?:([1-9]\d{0,5})-)?([1-9]\d{0,5})$/a;

	BAIL_OUT("CASES must be a whole number or a range such as 41-60, not \"$cases\"")
	  unless $last && ($first // 1) <= $last;
	return ($first // 1) .. $last;
}

# Seed rand() with the number of a case.
sub seed_case
{
	my ($case) = @_;

	srand $case;
	rand for 1 .. 5;    # the first draws of neighboring seeds are alike
	return;
}

# One of the arguments, at random.
sub pick
{
	my (@choices) = @_;

	return $choices[ rand @choices ];
}

1;
