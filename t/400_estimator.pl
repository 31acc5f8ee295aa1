# The advisor's estimator, alone, against five plain and separate clocks.
use strict;
use warnings FATAL => 'all';

use List::Util qw(min uniq);
use SweepAudit;
use SweepTest;
use Test::More;

# For each use among the events, whether a pool of that size has the page.
sub hits
{
	my ($size, @events) = @_;
	my (@pages, @usage, %where, @hits);
	my @free = reverse 0 .. $size - 1;
	my $hand = 0;

	for (@events)
	{
		my ($page, $times) = @$_;

		if ($times == 0)
		{
			push @free, delete $where{$page} // ();
			next;
		}
		push @hits, exists $where{$page};
		if (!$hits[-1])
		{
			my $buffer = pop @free;

			if (!defined $buffer)
			{
				$usage[$buffer]-- while $usage[ $buffer = $hand++ % $size ];
				delete $where{ $pages[$buffer] };
			}
			($pages[$buffer], $usage[$buffer], $where{$page}) = ($page, 0, $buffer);
		}
		$_ = min(5, $_ + $times) for $usage[ $where{$page} ];
	}
	return @hits;
}

my $node = start_node('main', preload => '');
my @factors = (1.25, 1.5, 2, 3, 4);
srand 1;

for my $size (1, 16, 101)
{
	my @events = map { [ int rand pick(2, 8) * $size, pick(0, 2, 6, (1) x 9) ] } 1 .. 5000;
	my @expected;

	for my $i (0 .. $#factors)
	{
		my @hits = hits(int($factors[$i] * $size), @events);

		$expected[$_] += $hits[$_] << $i for 0 .. $#hits;
	}

	my $list = join ',', map { @$_ } @events;
	is_deeply([ split /,/, $node->safe_psql('postgres', "SELECT replay_estimator($size, '{$list}')") ],
		\@expected, "$size buffers: every verdict is the clocks'");
	cmp_ok(scalar(uniq @expected), '>=', 5, 'and the pools differ');
}

done_testing();
