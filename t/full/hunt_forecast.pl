# Look for a confident error of the forecast or of a verdict: CASES seeded
# workloads, each compared with restarts.  In a third of them a table is scanned
# all along.  No row may be over 5% out without a
# caveat, and at most a tenth of the steady cases may have one.  "Grow" may
# promise at most 5 points too much, and "shrink" must keep to its limit.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ProbationTest;
use SweepAudit;
use Test::More;

my $buffers = 1000;
my %tables = (small => 200, modest => 450, medium => 700, large => 1700, huge => 4500);
my %nodes = map {
	$_ => start_advised_node($_, tables => \%tables, stock => $_ eq 'server',
		conf => "track_io_timing = on\ntemp_buffers = 100")
} qw(server batched);
$_->stop for values %nodes;

# Each returns SQL.  It is given a function that makes so many look-ups, with
# reading() or unwatched().
my %events = (
	scan => sub { "SELECT count(*) FROM @{[ pick(sort keys %tables) ]} \\gset\n" x pick(1, 1, 4) },
	copy => sub {
		"COPY log FROM PROGRAM 'yes \$(printf %500s x) | head -n @{[ 100 + int rand $buffers ]}';\n";
	},
	growth => sub { "SELECT add_pages('log', @{[ 100 + int rand $buffers ]}) \\gset\n" },
	vacuum => sub { "VACUUM (DISABLE_PAGE_SKIPPING) log;\n" },
	truncation => sub {
		"SELECT add_pages('log', 300) \\gset\n" . pick("TRUNCATE log;\n", "DELETE FROM log; VACUUM log;\n");
	},
	drop => sub {
		"CREATE UNLOGGED TABLE doomed (LIKE log) WITH (fillfactor = 10);
		 SELECT add_pages('doomed', @{[ 100 + int rand $buffers ]}) \\gset
		 DROP TABLE doomed;\n";
	},
	refill => sub {
		"SELECT add_pages('log', 200) \\gset\n$PAUSE DELETE FROM log; VACUUM log;
		 INSERT INTO log SELECT repeat('x', 500) FROM generate_series(1, @{[ int rand 200 ]});\n$RESUME";
	},
	rescans => sub {
		join '', map { "SELECT count(*), next_round() FROM small \\gset\n" . $_[0]->(\&reading, 200) } 1 .. 5;
	},
	spell => sub { reading(2 * $buffers, "90000 + random() * 0.8 * $buffers") },
	checkpoint => sub { "CHECKPOINT;\n" },
	database => sub { "CREATE DATABASE copy; DROP DATABASE copy;\n" },
	temporary => sub {
		"CREATE TEMP TABLE scratch (LIKE log) WITH (fillfactor = 10);
		 INSERT INTO scratch SELECT repeat('x', 500) FROM generate_series(1, 500);
		 SELECT count(*) FROM scratch \\gset\nDROP TABLE scratch;\n";
	},
	untimed => sub { 'SET track_io_timing = off;' . $_[0]->(\&reading, $buffers) . "RESET track_io_timing;\n" },
	reset => sub { $RESET_STATISTICS },

	# It lasts until the worker has asked for the statistics again.
	long => sub { 'BEGIN;' . $_[0]->(\&reading, 2 * $buffers) . "$SETTLE COMMIT;\n" },
	late => sub { $PAUSE . $_[0]->(\&unwatched, int $buffers * 0.1 * 30**rand()) . $RESUME },);

# Returns a scenario, and its description.
sub draw_case
{
	my ($steady, $scanning) = @_;
	my ($pattern, $distance) = (pick(@PATTERNS), int $buffers * pick(0.02 + rand 0.3, (0.4 + rand 1.6) x 3));
	my @kinds = $steady ? () : map { pick(sort keys %events) } 0 .. rand 3;
	my $done = 0;
	my $look_ups = sub {
		my ($how, $count) = @_;
		my $page = page_of($pattern, $distance) =~ s/\bi\b/(i + $done)/gr;

		$done += $count;
		return $how->($count, "floor($page)::int % 100000") . $FLUSH;
	};

	# Make so many look-ups in step with the worker, with any scans among them.
	my ($table, $period, $resident) = $scanning ? (pick(sort keys %tables), pick(100, 250, 1000, 3000), pick(0, 1)) : ();
	my $background = sub {
		my ($count) = @_;

		return $look_ups->(\&reading, $count) unless $scanning;
		return join '', map { "SELECT count(*) FROM $table \\gset\n" . $look_ups->(\&reading, $period) } 1 .. $count / $period;
	};

	# A stream of other pages lets the advisor finish learning.
	my $warm_up = 'TRUNCATE log;' . reading(5 * $buffers, '100000 + i');
	$warm_up .= reading($tables{$table}, 'i', $table) if $resident;
	$warm_up .= $background->(16 * $buffers);
	my $load = '';
	for (1 .. 4)
	{
		$load .= $events{$_}->($look_ups) . $FLUSH for grep { $_ ne 'long' || $load eq '' } @kinds;
		$load .= $background->(3 * $buffers);
	}
	push @kinds, "and scans of $table every $period" . ($resident ? ', prewarmed' : '') if $scanning;
	return ({ warm_up => $warm_up, load => $load, buffers => $buffers }, "$pattern $distance @kinds");
}

my ($steady_cases, $doubted) = (0, 0);
my (@errors, %verdicts, %answered, @excesses);

for my $case (cases(8))
{
	seed_case($case);
	my $steady = $case % 4 == 0;
	my ($scenario, $name) = draw_case($steady, $case % 3 == 1);
	my $sweep = pick(sort keys %nodes);
	my $node = $nodes{$sweep};
	my $smaller = pick(grep { $_ < 1 } @FACTORS);
	my $larger = pick(grep { $_ > 1 } @FACTORS);

	# The load is not timed, so let a smaller pool add a share of today's reads,
	# and call any read dear.  In every third case, growing cannot pay.
	$scenario->{seed} = $case;
	$scenario->{ask} = qq{
SELECT v.*, p.*, size_factor AS factor
FROM (SELECT greatest(0.1 * max(observed_reads), 100) AS allowed,
             extract(epoch FROM clock_timestamp() - min(since)) AS seconds FROM clocksweep_batch_forecast) AS p
     CROSS JOIN clocksweep_batch_verdicts($SINCE_RESET,
                                          cached_ms => 0, min_saved_ms => @{[ $case % 3 ? 0 : 1e6 ]}, shrink_hours => 0,
                                          shrink_reads => coalesce(allowed / nullif(seconds, 0), 0)) AS v
     LEFT JOIN clocksweep_batch_forecast ON shared_buffers = pg_size_bytes(value)
WHERE topic = 'pool'};
	$node->start;
	my $result = measure($node, $scenario);
	my $pool = $result->{answer};
	my $advised = $pool->{factor} // 1;
	my @factors = ($advised < 1 ? $advised : $smaller, $advised > 1 ? $advised : $larger);
	my %truth = (1 => $result->{reads}, %{ true_reads($node, $scenario, @factors) });
	$node->stop;

	$verdicts{ $pool->{verdict} }++;
	push @{ $answered{ $name =~ /late|reset|untimed|drop|database|truncation|refill/ ? 'disturbed' : 'undisturbed' } }, $pool->{verdict} ne 'unknown';
	note "case $case, $name: $pool->{verdict}: $pool->{reason}";
	if ($pool->{verdict} eq 'grow')
	{
		my $excess = 100 * ($truth{$advised} / $truth{1} - $pool->{reads_then} / $pool->{reads_now});

		cmp_ok($excess, '<=', 5, "growing to $advised keeps its promise: case $case, $sweep, $name");
		push @excesses, $excess;
	}
	elsif ($pool->{verdict} eq 'shrink')
	{
		cmp_ok($truth{$advised} - $truth{1}, '<=', $pool->{allowed} + 50,
			"shrinking to $advised keeps to its limit: case $case, $sweep, $name");
	}

	for my $factor (sort keys %truth)
	{
		my ($reads, $code) = @{ row_of($result, $factor) }{qw(reads caveat_code)};
		undef $code if ($code // '') eq 'probation_varies';    # it excuses no figure here
		my $error = defined $reads ? error_of($reads, $truth{$factor}, $result->{reads}) : 100;
		my $verdict = sprintf '%.1f%% out at %s, %s for %d, caveat %s: case %d, %s, %s',
		  $error, $factor, $reads // 'NULL', $truth{$factor}, $code // 'NULL', $case, $sweep, $name;

		ok($error <= 5 || defined $code, $verdict);
		push @errors, [ $error, $verdict ] unless defined $code;
	}
	$steady_cases += $steady;
	$doubted += $steady && caveats($result) !~ /^none(?: probation_varies)?$/;
}

cmp_ok($doubted, '<=', $steady_cases / 10, "$doubted of $steady_cases steady cases have a caveat");
diag "the worst of @{[ scalar @errors ]} rows without a caveat:";
diag $_->[1] for grep { defined } (sort { $b->[0] <=> $a->[0] } @errors)[ 0 .. 2 ];
diag 'verdicts on the pool: ', join ', ', map { "$verdicts{$_} $_" } sort keys %verdicts;
diag sprintf '%d of %d %s cases got one', scalar(grep { $_ } @{ $answered{$_} }), scalar @{ $answered{$_} }, $_
  for sort keys %answered;
diag sprintf '"grow" promised from %+.1f to %+.1f points more than it saved', (sort { $a <=> $b } @excesses)[ 0, -1 ]
  if @excesses;

done_testing();
