# The advisor's models, alone: those of the server's policy against plain and
# separate clocks, and those of probation on loads whose best policy is known.
use strict;
use warnings FATAL => 'all';

use List::Util qw(min uniq);
use SweepAudit;
use SweepTest;
use Test::More;

my ($HIT, $MISSED, $DROPPED, $TRUNCATED) = 0 .. 3;
my $has_freelist = server_major() < 19;

# For each event, whether it is a miss in a pool of that size under the server's policy.
sub misses
{
	my ($size, @events) = @_;
	my @buffers = map { { usage => 0 } } 1 .. $size;
	my @free = $has_freelist ? reverse @buffers : ();
	my $hand = 0;
	my (%where, @misses);

	for (@events)
	{
		my ($kind, $fork, $block, $times) = @$_;
		my $page = "$fork:$block";

		push @misses, $kind <= $MISSED && !$where{$page};
		if ($kind == $DROPPED)
		{
			my $buffer = delete $where{$page} or next;

			@$buffer{qw(page usage)} = (undef, 0);
			push @free, $buffer if $has_freelist;
			next;
		}

		if ($misses[-1])
		{
			my $buffer = pop @free;

			while (!$buffer)
			{
				my $next = $buffers[ $hand++ % $size ];

				if   ($next->{usage}) { $next->{usage}-- }
				else                  { $buffer = $next }
			}
			delete $where{ $buffer->{page} } if defined $buffer->{page};
			($buffer->{page}, $where{$page}) = ($page, $buffer);
		}
		$_ = min(5, $_ + $times) for $where{$page}{usage};
	}
	return @misses;
}

need_module('test_advisor');
my $node = new_node('main', either => 1, preload => '');
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION test_advisor');

sub run_models
{
	my ($size, @events) = @_;
	my $list = join ',', map { @$_ } @events;

	return split /,/, $node->safe_psql('postgres', "SELECT run_models($size, '{$list}')");
}

my @factors = (0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4);
srand 1;

for my $size (16, 101)
{
	my @events = map {
		[ pick($DROPPED, ($HIT, $MISSED) x 6), pick(1, 2), int rand pick(0.5, 4) * $size, pick(2, 5, (1) x 9) ]
	} 1 .. 4000;
	my @expected;

	for my $model (0 .. 7)
	{
		my @misses = misses(int($factors[$model] * $size), @events);

		$expected[$_] += $misses[$_] << $model for 0 .. $#misses;
	}
	is_deeply([ map { $_ & 0xFF } run_models($size, @events) ], \@expected, "$size buffers: every miss is the clocks'");
	cmp_ok(scalar(uniq @expected), '>=', 10, 'and the pools differ');
}

# Probation's misses as a share of the server's, at today's size of 1,024, in the
# second half of a load.  The function gives the fork and block of request i.
sub with_probation
{
	my ($request) = @_;
	my @missed = (run_models(1024, map { [ $MISSED, $request->($_), 1 ] } 0 .. 59_999))[ 30_000 .. 59_999 ];

	return grep({ $_ & 1 << 10 } @missed) / grep { $_ & 1 << 2 } @missed;
}

cmp_ok(with_probation(sub { $_[0] % 2 ? (1, int rand 850) : (2, int rand 5100) }),
	'<', 0.75, 'probation learns to keep an index rather than its table');
cmp_ok(with_probation(sub { 1, $_[0] % 1126 }), '<', 0.5, 'and most of a loop that does not fit');
cmp_ok(with_probation(sub { 1, int($_[0] / 2) + $_[0] % 2 * 400 }),
	'<', 1.01, "and a queue's pages until they are wanted");

# These 100 pages are more than the smallest pools hold, but fit in the largest.
my @pages = map { [ $MISSED, $_ % 2 + 1, int($_ / 2), 1 ] } 0 .. 99;
my @again = (run_models(50, @pages, [ $TRUNCATED, 1, 20, 0 ], @pages))[ 101 .. 200 ];
is( join(' ', map { "$pages[$_][1]:$pages[$_][2]" } grep { $again[$_] & 1 << 7 } 0 .. 99),
	join(' ', map { "1:$_" } 20 .. 49),
	'a truncation takes the tail of one fork, also pages that smaller pools had evicted');

done_testing();
