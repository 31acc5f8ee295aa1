# The forecast beside a scanned table, against restarts with every pool under
# both policies.  Each figure is within 5% or has a caveat, and at most one row
# in five has a caveat.  CASES chooses among the tables.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use List::Util qw(max);
use SweepAudit;
use Test::More;

my $buffers = 4096;

# The size of the table in pools, whether it is prewarmed, and the scans that count
my @tables = ((map { [ $_, 0, 40 ], [ $_, 1, 40 ] } 0.2, 0.45, 0.8), [ 1.5, 0, 20 ], [ 10, 0, 3 ]);
my $node = start_advised_node('main', tables => { map { ("scanned$_" => int $tables[ $_ - 1 ][0] * $buffers) } 1 .. @tables });
my ($rows, $doubted) = (0, 0);

for my $case (cases(scalar @tables))
{
	my ($pools, $prewarmed, $scans) = @{ $tables[ $case - 1 ] };
	my $name = "a table of $pools pools" . ($prewarmed ? ', prewarmed' : '');
	my $load = (reading(int(20_000 / $scans), '40000 ^ random()') . "SELECT count(*) FROM scanned$case \\gset\n$FLUSH") x $scans;
	my $warm_up = reading(5 * $buffers, '50000 + i') . ($prewarmed ? reading(int $pools * $buffers, 'i', "scanned$case") : '');
	my $scenario = { buffers => $buffers, warm_up => $warm_up . $load, load => $load };
	my $result = measure($node, $scenario);
	my %truth = (
		reads => true_reads($node, $scenario, @FACTORS),
		reads_with_probation => true_reads_with_probation($node, $scenario, @FACTORS));

	for my $column (sort keys %truth)
	{
		right_or_says($result, $truth{$column}, '\w+', "$name, $column", column => $column);
		diag sprintf '%s: %s is at most %.1f%% out', $name, $column,
		  max map { error_of(row_of($result, $_)->{$column}, $truth{$column}{$_}, $result->{reads}) } @FACTORS;
	}
	$rows += @FACTORS;
	$doubted += grep { $_->{caveat_code} } @{ $result->{forecast} };
}
cmp_ok($doubted, '<=', $rows / 5, "$doubted of $rows rows have a caveat");

done_testing();
