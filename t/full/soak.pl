# Faults at random for SOAK_SECONDS, under a load that is light enough to run
# beside other tests.  The first half has no crashes, so that one session lives
# through all of it and shows whether a backend's memory grows.  Each fault comes
# with probation on or off, at random.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepAudit;
use SweepFaults;
use SweepTest;
use Test::More;

my $seconds = $ENV{SOAK_SECONDS} || 600;
BAIL_OUT("SOAK_SECONDS must be a whole number, not \"$seconds\"")
  unless $seconds =~ /^\d+$/a;

seed_random();
my $node = start_fault_node();
my $start = time;
my %injected;

sub inject_one_of
{
	my (@faults) = @_;
	my $fault = pick(@faults);

	$injected{$fault}++;
	set_and_reload($node, 'clocksweep_batch.probation', pick(qw(on on off)));
	return survives($node, $fault, '--rate=100');
}

my $witness = $node->background_psql('postgres');
$witness->set_query_timer_restart;
my $pid = $witness->query_safe('SELECT pg_backend_pid()');
$witness->query_safe(
	q{
CREATE PROCEDURE work() LANGUAGE plpgsql AS $$
BEGIN
	FOR i IN 1..200 LOOP
		PERFORM abalance, probe_sweep(500) FROM pgbench_accounts WHERE aid = i * 1000;
		COMMIT;
	END LOOP;
END $$});

# Let the witness make 100,000 allocations.  Returns its private memory in kB,
# swapped out or not, which unlike its memory contexts includes malloc()'s.
sub memory_after_work
{
	$witness->query_safe('CALL work()');

	my $status = slurp_file("/proc/$pid/status");
	my ($resident) = $status =~ /^RssAnon:\s*(\d+)/m;
	my ($swapped) = $status =~ /^VmSwap:\s*(\d+)/m;

	return $resident + $swapped;
}

memory_after_work() for 1 .. 3;    # fill its caches
my @memory = (memory_after_work());
while (@memory < 5 || time < $start + $seconds / 2)
{
	inject_one_of(@GENTLE_FAULTS);
	push @memory, memory_after_work();
}
$witness->quit;

# A leak of one byte for each allocation would be 390 kB in the shortest run.
cmp_ok($memory[-1] - $memory[0], '<=', 256, "a backend's memory stays flat")
  or diag "kB after each fault: @memory";
amcheck_is_clean($node, 'at half time');

inject_one_of(@CRASHES);
inject_one_of(@GENTLE_FAULTS, @CRASHES) while time < $start + $seconds;
amcheck_is_clean($node, 'at the end');
final_checks($node);

diag "backend memory went from $memory[0] kB to $memory[-1] kB; faults: "
  . join ', ', map { "$injected{$_} $_" } sort keys %injected;

done_testing();
