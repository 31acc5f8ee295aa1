# Look for a confident error of the forecast: CASES seeded workloads, each
# compared with restarts.  No row may be over 5% out without a caveat, and at
# most a tenth of the steady cases may have one.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ProbationTest;
use SweepAudit;
use Test::More;

my $buffers = 1500;
my %tables = (small => 300, medium => 1100, large => 2500, huge => 7000);
my %nodes = map { $_ => start_advised_node($_, tables => \%tables, stock => $_ eq 'server') } qw(server batched);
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
	reset => sub { $RESET_STATISTICS },

	# It lasts until the worker has asked for the statistics again.
	long => sub { 'BEGIN;' . $_[0]->(\&reading, 2 * $buffers) . "$SETTLE COMMIT;\n" },
	late => sub { $PAUSE . $_[0]->(\&unwatched, int $buffers * 0.1 * 30**rand()) . $RESUME },);

# Returns a scenario, and its description.
sub draw_case
{
	my ($steady) = @_;
	my ($pattern, $distance) = (pick(@PATTERNS), int $buffers * (0.4 + rand 1.6));
	my @kinds = $steady ? () : map { pick(sort keys %events) } 0 .. rand 3;
	my $done = 0;
	my $look_ups = sub {
		my ($how, $count) = @_;
		my $page = page_of($pattern, $distance) =~ s/\bi\b/(i + $done)/gr;

		$done += $count;
		return $how->($count, "floor($page)::int % 100000") . $FLUSH;
	};

	# A stream of other pages lets the advisor finish learning.
	my $warm_up = 'TRUNCATE log;' . reading(5 * $buffers, '100000 + i') . $look_ups->(\&reading, 16 * $buffers);
	my $load = '';
	for (1 .. 4)
	{
		$load .= $events{$_}->($look_ups) . $FLUSH for grep { $_ ne 'long' || $load eq '' } @kinds;
		$load .= $look_ups->(\&reading, 3 * $buffers);
	}
	return ({ warm_up => $warm_up, load => $load, buffers => $buffers }, "$pattern $distance @kinds");
}

my ($steady_cases, $doubted) = (0, 0);
my @errors;

for my $case (cases(8))
{
	seed_case($case);
	my $steady = $case % 4 == 0;
	my ($scenario, $name) = draw_case($steady);
	my $sweep = pick(sort keys %nodes);
	my $node = $nodes{$sweep};
	my @factors = (pick(grep { $_ < 1 } @FACTORS), pick(grep { $_ > 1 } @FACTORS));

	$scenario->{seed} = $case;
	$node->start;
	my $result = measure($node, $scenario);
	my %truth = (1 => $result->{reads}, %{ true_reads($node, $scenario, @factors) });
	$node->stop;

	for my $factor (sort keys %truth)
	{
		my ($reads, $code) = @{ row_of($result, $factor) }{qw(reads caveat_code)};
		my $error = defined $reads ? error_of($reads, $truth{$factor}, $result->{reads}) : 100;
		my $verdict = sprintf '%.1f%% out at %s, %s for %d, caveat %s: case %d, %s, %s',
		  $error, $factor, $reads // 'NULL', $truth{$factor}, $code // 'NULL', $case, $sweep, $name;

		ok($error <= 5 || defined $code, $verdict);
		push @errors, [ $error, $verdict ] unless defined $code;
	}
	$steady_cases += $steady;
	$doubted += $steady && caveats($result) ne 'none';
}

cmp_ok($doubted, '<=', $steady_cases / 10, "$doubted of $steady_cases steady cases have a caveat");
diag "the worst of @{[ scalar @errors ]} rows without a caveat:";
diag $_->[1] for grep { defined } (sort { $b->[0] <=> $a->[0] } @errors)[ 0 .. 2 ];

done_testing();
