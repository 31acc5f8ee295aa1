# Loads whose true reads are known, with the forecast and the caveats that each
# must get.  Every caveat code is raised here, but for standby.pl's "replay".
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $uniform = 'random() * 10000';
my $learn = reading(6 * $POOL, '50000 + i');
my $paced = unwatched(150, $uniform) . "SELECT pg_sleep(0.005) \\gset\n";
my %tables = (small => 0.19 * $POOL, medium => 0.44 * $POOL, big => 0.8 * $POOL, large => 5 * $POOL);

# On five pools' worth of pages, a uniform load hits as often as a pool's share.
sub uniform_truth
{
	my ($requests, @factors) = @_;

	return { map { $_ => $requests * (1 - $_ / 5) } @factors ? @factors : @FACTORS };
}

# Repeat some SQL so many times to warm up, and so many more.
sub rounds
{
	my ($first, $round, $warm_up, $count) = @_;

	return (warm_up => $first . "$round$FLUSH" x $warm_up, load => "$round$FLUSH" x $count);
}

sub settled { return %{ steady(@_) } }
sub scan { return "SELECT count(*) FROM $_[0] \\gset\n" }
sub late { return $PAUSE . unwatched(@_) . $RESUME }
sub prewarm { return reading($tables{ $_[0] }, 'i', $_[0]) }

# A log grows and a queue is emptied.  So many of the queue's pages are refilled
# before the worker's next round.  Cold look-ups give the load some reads of its
# own, or it would be judged by when the catalogs happen to be evicted.
sub log_and_queue
{
	my ($at_once) = @_;

	return rounds(
		'DROP TABLE IF EXISTS queue; TRUNCATE log; CREATE UNLOGGED TABLE queue (LIKE log) WITH (fillfactor = 10);',
		reading(150, '70000 + random() * 30000') . qq{SELECT add_pages('queue', 400 - $at_once) AS a, add_pages('log', 400) AS b \\gset
		$PAUSE DELETE FROM queue; VACUUM queue;
		INSERT INTO queue SELECT repeat('x', 500) FROM generate_series(1, $at_once); $RESUME}, 20, 15);
}

# A case is a name, and then a scenario of ForecastTest.pm with these further keys:
#
#   restart    settings to restart with first; otherwise it follows the last case
#   truth      { FACTOR => READS }, or [ FACTORS ] for restarts to find out
#   probation  [ FACTORS ] at which to check reads_with_probation by restarts
#   within     the percent by which a figure may be out; 5 by default
#   or_says    the codes that excuse a figure; by default there must be none
#   may_say    codes that rows may have, though they excuse no figure
#   says       { FACTOR => CODE }, for rows that must have that caveat
#   modelled   the least modelled_percent
my @steady = (
	[ 'hardly any reads', restart => {}, load => reading(20, 'i'), says => { 2 => 'too_few_samples' } ],
	[ 'soon after the start', load => reading(3000, $uniform), says => { 2 => 'learning' } ],
	[ 'uniform', settled($uniform, 25_000, 25_000), truth => uniform_truth(25_000), within => 2, modelled => 98 ],
	[   "at the worker's own pace",
		load => $paced x 300,
		truth => uniform_truth(45_000), within => 3 ],
	[   'a loop of 1.1 pools', settled('20000 + i % 2200', 11_000, 11_000),
		truth => { map { $_ => $_ > 1 ? 0 : 11_000 } @FACTORS }, within => 2,
		says => { 1 => 'probation_varies' }, may_say => 'probation_varies' ],
	[ 'a stream', settled('30000 + i', 10_000, 10_000), truth => { map { $_ => 10_000 } @FACTORS }, within => 2 ],
	[ 'a moving hot set', settled('60000 + i / 4 + random() * 4000', 40_000, 40_000), truth => [ 1.25, 2 ], within => 2 ],
	[ 'Zipf', restart => {}, settled('40000 ^ random()', 80_000, 50_000), truth => [ 0.5, 1.5, 4 ], within => 2 ],

	# Every usage count would stay at 5, were it not for the worker's writes.
	[ 'a pool that holds everything', restart => {}, settled('random() * 1700', 20_000, 20_000), truth => [ 0.5, 2 ], within => 4 ]);

my @disturbed = (
	[   'one round in a pass', restart => {}, warm_up => reading(25_000, $uniform), load => late(1000, $uniform) x 15,
		truth => uniform_truth(15_000, 0.5, 1, 2), or_says => 'late' ],
	[ 'three pools read unseen', load => reading(3000, $uniform) . late(4 * $POOL, $uniform), says => { 2 => 'late' } ],

	# The statistics lose what was read since the worker last asked for them.
	[   'the statistics are reset',
		load => reading(4000, $uniform) . $PAUSE . unwatched(500, $uniform) . "$RESET_STATISTICS $RESUME $SETTLE" . reading(1000, $uniform),
		says => { 2 => 'statistics_reset' } ],

	# A session reports no reads until its transaction is over.
	[ 'a transaction is open', load => 'BEGIN;' . reading(6000, $uniform), says => { 1 => 'statistics_late' } ],
	[   'it has ended', load => 'BEGIN;' . reading(6000, $uniform) . "$SETTLE COMMIT;",
		truth => uniform_truth(6000, 1) ],
	[   'it began before the reset', warm_up => 'BEGIN;' . reading(6000, $uniform), load => 'COMMIT;' . reading(3000, $uniform),
		says => { 1 => 'unseen_reads' } ],

	# On 15 a database takes its count of reads with it.  Let the worker see that
	# fall by itself.  Otherwise it loses the reads that follow, and says so instead.
	[   'a database that filled the pool is dropped', first => sub { fill_database($_[0], 'doomed') },
		load => "DROP DATABASE doomed; $SETTLE" . reading(3000, $uniform), says => { 2 => 'dropped' } ],
	[ 'a reset of the advice clears all that', settled($uniform, 15_000, 5000), truth => uniform_truth(5000) ],

	# A loop over 1.46 pools misses every time in 1.25, and never in 2.
	[   'a loop and a late worker', warm_up => reading(4 * 2920, '20000 + i % 2920'),
		load => join('', (reading(1300, '20000 + i'), late(1620, '21300 + i')) x 6),
		truth => { 1 => 6 * 2920, 1.25 => 6 * 2920, 2 => 0 }, or_says => 'late' ],

	# The worker sees each page once, however often a smaller pool would miss it.
	[   'a pause, though nothing is read', restart => {}, warm_up => reading(5000, 'random() * 900'),
		load => $PAUSE . unwatched(50_000, 'random() * 900') . "SELECT pg_sleep(1.6) \\gset\n$RESUME", says => { 0.5 => 'late' } ],
	[   'more scans than their queue holds', warm_up => $learn . scan('big'),
		load => reading(5000, $uniform) . "$PAUSE SELECT repeat_last_scan(5000) \\gset\n$RESUME", says => { 1 => 'late' } ]);

# The statistics of 15 do not tell a ring's reads from others.
my $ring_reads = server_major() >= 16 ? 'ring_reads' : 'unseen_reads';
my $zipf = reading(250, '20000 ^ random()');
my $parallel = 'SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;';
my $slow_scan = "SELECT count(*) FROM rows WHERE (ctid::text::point)[0]::int % 60 > 0 OR next_round()::text = '' \\gset\n";
my $cut_short = 'SELECT count(*) FROM (TABLE rows LIMIT 1400) AS s \gset' . "\n";

my @rings = (
	[   'a table that is scanned too seldom to stay', restart => {},
		rounds($learn, reading(2000, 'random() * 3400') . scan('medium'), 10, 10),
		truth => [ 0.5, 1.25, 2 ], probation => [ 1, 2 ], modelled => 95 ],
	[   'one that becomes resident, a ringful at a time', restart => {},
		rounds($learn, $zipf . scan('big'), 10, 50), truth => [ 0.5, 1.5, 4 ], probation => [1] ],
	[   "the same with the worker's rounds in the middle of its scans", restart => {},
		rounds($learn, $zipf . $slow_scan, 10, 30), truth => [ 1.25, 2 ] ],
	[   'one that half the pool would lose', restart => {},
		rounds($learn . prewarm('big'), scan('big') . reading(40, '70000 + random() * 30000'), 5, 30), truth => [ 0.5, 2 ] ],
	[   'one that would nearly fill half the pool', restart => {},
		rounds($learn . prewarm('medium'), scan('medium') . $zipf, 5, 15), says => { 0.5 => 'ring_hits' }, truth => [ 0.75, 2 ] ],
	[   'one that only half the pool gives a ring', restart => {},
		rounds($learn, scan('small') . reading(1000, 'random() * 2500'), 5, 15), truth => [ 0.5, 0.75 ] ],
	[   'one that no pool holds', restart => {},
		rounds($learn, reading(5000, 'random() * 3400') . scan('large'), 3, 3), truth => [ 0.5, 4 ], modelled => 95 ],
	[   'one that is scanned in parallel', restart => {},
		rounds("$parallel $learn", reading(2000, $uniform) . scan('rows'), 5, 10), truth => [ 0.5, 2 ] ],

	# On 15 the real reads of scans are estimated from what is resident after all four.
	# By the end, this table may nearly fill three quarters of the pool.
	[   'several scans in each round', restart => {},
		rounds($learn, $PAUSE . scan('big') x 4 . $RESUME, 1, 10), truth => [ 0.75, 1.25 ], may_say => 'ring_hits',
		or_says => server_major() < 16 ? 'unseen_reads' : undef ],
	[   'a loop of scans under probation', restart => { probation => 'on' }, needs_patch => 1,
		rounds($learn, scan('loop'), 10, 60), truth => [ 1, 1.25 ], probation => [ 0.75, 1.25 ] ],
	[   'a table that COPY reads', restart => {},
		rounds($learn, reading(5000, $uniform) . "COPY rows TO '/dev/null';", 2, 3),
		says => { 2 => $ring_reads }, truth => [ 0.5, 2 ], or_says => "$ring_reads|ring_hits" ],
	[   'a resident table whose scans are cut short', restart => {},
		rounds($learn . reading(1500, 'i', 'rows'), $cut_short . reading(200, 'i'), 5, 15), says => { 0.5 => 'ring_hits' } ],
	[   'a log and a queue', restart => { probation => 'on' }, needs_patch => 1, log_and_queue(0),
		truth => [ 1, 1.25, 4 ], or_says => 'learning' ],
	[   'a queue that is refilled unseen', restart => { probation => 'on' }, needs_patch => 1, log_and_queue(300),
		truth => [ 1, 1.25 ], or_says => 'dropped|unseen_reads' ]);

# The pool is large enough that only a sample of its pages is followed.
my @sampled = (
	[   'batches', restart => {}, buffers => 10_007, settled('random() * 50035', 120_000, 100_000),
		truth => uniform_truth(100_000), within => 2 ],
	[   "after a switch to the server's sweep", first => sub { set_and_reload($_[0], 'clocksweep_batch.enabled', 'off') },
		settled('random() * 50035', 60_000, 60_000), truth => uniform_truth(60_000), within => 2 ],
	[ 'a fifth of 4,000 pages is too few', load => reading(4000, '100000 + i'), says => { 2 => 'too_few_samples' } ]);

my %raised;

sub says
{
	my ($row, $code, $name) = @_;
	my $words = {
		too_few_samples => 'too few uses', learning => 'still learning .* Wait', late => 'faster than',
		statistics_reset => 'were reset', statistics_late => 'not in the .* statistics yet', dropped => 'dropped or truncated',
		unseen_reads => 'did not see', model_mismatch => 'does not miss as', ring_reads => 'upper bound',
		ring_hits => 'lower bound', behind => 'overdue', not_running => 'not running', probation_varies => 'from run to run'
	}->{$code};

	$raised{$code} = 1;
	return like(join(': ', map { $_ // 'NULL' } @$row{qw(caveat_code caveat)}), qr/^$code: .*$words/, "$name: $code");
}

sub run_case
{
	my ($node, $name, %case) = @_;

	$case{first}->($node) if $case{first};
	my $result = $case{restart} ? measure($node, \%case, %{ $case{restart} }) : observe($node, \%case);
	my $truth = ref $case{truth} eq 'ARRAY' ? true_reads($node, \%case, @{ $case{truth} }) : $case{truth};
	my $today = row_of($result, 1);

	says(row_of($result, $_), $case{says}{$_}, "$name, at $_") for keys %{ $case{says} };
	is($today->{reads}, undef, "$name: there is no estimate") if ($case{says}{2} // '') eq 'too_few_samples';
	return unless $truth;

	right_or_says($result, $truth, $case{or_says}, $name, %case{may_say}, percent => $case{within});
	right_or_says($result, true_reads_with_probation($node, \%case, @{ $case{probation} }),
		$case{or_says}, "$name, with probation", %case{may_say}, column => 'reads_with_probation')
	  if $case{probation} && $node->name ne 'stock';
	near($today->{observed_reads}, $result->{reads}, 1, "$name: observed_reads");
	cmp_ok($today->{modelled_percent}, '>=', $case{modelled}, "$name: modelled_percent") if $case{modelled};
	return;
}

sub start_with_tables
{
	my $node = start_advised_node(@_, tables => { %tables, loop => 1.1 * $POOL }, conf => 'max_worker_processes = 3');

	$node->safe_psql('postgres',
		"CREATE TABLE rows (LIKE log) WITH (fillfactor = 10); SELECT add_pages('rows', 1500); VACUUM FREEZE rows");
	return $node;
}

my $stock = start_with_tables('stock', stock => 1);
is( join(' ', forecast($stock, 'size_factor, shared_buffers / 8192')),
	'0.5|1000 0.75|1500 1|2000 1.25|2500 1.5|3000 2|4000 3|6000 4|8000',
	'there is a row for each pool');
run_case($stock, @$_) for @steady, @disturbed, grep { !{ 'name', @$_ }->{needs_patch} } @rings;

sub todays_row
{
	my %row;

	@row{qw(caveat_code caveat)} = split /\|/, $_[0]->query_safe('SELECT caveat_code, caveat FROM clocksweep_batch_forecast WHERE size_factor = 1');
	return \%row;
}

restart_with($stock, "shared_buffers = $POOL\nclocksweep_batch.advisor = on");
my $worker = worker_pid($stock);
my $session = $stock->background_psql('postgres');
$session->query_safe($PAUSE . unwatched(4 * $POOL, $uniform));
wait_for($stock, "SELECT bool_and(caveat_code = 'behind') FROM clocksweep_batch_forecast");
says(todays_row($session), 'behind', 'the worker is paused');
$session->query_safe($RESUME);

# A postmaster that is stopped cannot replace the worker.
my ($postmaster) = slurp_file($stock->data_dir . '/postmaster.pid') =~ /^(\d+)/;
kill 'STOP', $postmaster;
kill 'TERM', $worker;
my $row = eval {
	$session->query_safe('DO $$ BEGIN WHILE worker() IS NOT NULL LOOP PERFORM pg_stat_clear_snapshot(); END LOOP; END $$');
	todays_row($session);
};
kill 'CONT', $postmaster;
says($row, 'not_running', 'the worker has gone');
$session->quit;
$stock->stop;

my $node = start_with_tables('patched');
run_case($node, @$_) for @rings;

# Break the rule: the advisor is told of these scans, but probation is not.
my $unseen_scan = "COPY big TO '/dev/null'; SELECT repeat_last_scan(1) \\gset\n";
my $result = measure($node, {
		rounds($learn . prewarm('big') . scan('big'), $unseen_scan . reading(100, '70000 + random() * 30000'), 40, 40),
		ask => "SELECT verdict FROM clocksweep_batch_verdicts($SINCE_RESET) WHERE topic = 'probation'"
	}, probation => 'on');
is($result->{answer}{verdict}, 'stop', 'probation that has lost a scanned table is to be switched off');
says(row_of($result, 2), 'model_mismatch', 'and its model has kept the table');

# The report's advice to prewarm, and what then happens.  The look-ups must first
# replace the stream that filled the pool, over which the hand moves in bursts.
for my $case ([ 'between few look-ups', 200, 1 ], [ 'too seldom to stay', 3000, 0 ])
{
	my ($name, $look_ups, $advised) = @$case;
	my %load = rounds($learn . reading(4 * $POOL, '20000 ^ random()'),
		reading($look_ups, '20000 ^ random()') . scan('medium'), 2, 12);
	my $before = measure($node, { %load, ask => "SELECT string_agg(line, ' ') AS report FROM clocksweep_batch_report(cached_ms => 0, min_saved_ms => 0) AS line" });
	my ($percent) = $before->{answer}{report} =~ /save at least (\d+)% .* SELECT pg_prewarm\('public.medium'\);/;
	my $after = measure($node, { %load, warm_up => $load{warm_up} . prewarm('medium') . $load{load} });
	my $saved = 100 * (1 - $after->{reads} / $before->{reads});

	ok($advised ? $percent && $percent <= $saved : !defined $percent && $saved < 10,
		sprintf 'a table that is scanned %s: prewarming is said to save %s, and saves %.0f%%', $name, $percent // 'nothing', $saved);
}

run_case($node, @$_) for @sampled;

is( join(' ', grep { !$raised{$_} } sort(slurp_file('src/advisor/trust.c') =~ /\.code = "(\w+)"/g)),
	server_major() >= 16 ? 'replay' : 'replay ring_reads',
	'every other caveat has been raised');

done_testing();
