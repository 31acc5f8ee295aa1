# Look for a workload on which probation loses: CASES seeded ones.  Each is
# up to three loads that follow each other.  A load mixes up to three patterns,
# in tables of their own, in one table or in partitions, and may have an event
# at intervals.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use List::Util qw(sum);
use ProbationTest;
use SweepAudit;
use Test::More;

# Each of up to nine patterns has so many pages.
my $SHARE = 12_000;
my $PARTITION = 540;
my $node = start_advised_node(
	'main',
	tables => {
		(map { ("own$_" => $SHARE) } 0 .. 8),
		(map { ("part$_" => $PARTITION) } 0 .. 9 * $SHARE / $PARTITION - 1),
		(map { ("scan$_" => $_) } 300, 600, 1100, 5000)
	});

# The arguments of probe_read() for the page p of pattern n
my %layouts = (
	tables => sub { "'own$_[0]', ARRAY[p$_[0]]" },
	'one table' => sub { "'pages', ARRAY[$_[0] * $SHARE + p$_[0]]" },
	partitions => sub {
		"('part' || ($_[0] * $SHARE + p$_[0]) / $PARTITION)::regclass, ARRAY[($_[0] * $SHARE + p$_[0]) % $PARTITION]";
	});

sub scan { my ($pages) = @_; return "SELECT count(*) FROM scan$pages \\gset\n" }
sub append { my ($pages) = @_; return "SELECT add_pages('log', $pages) \\gset\n" }

# Given the pool's size, each returns the SQL that prepares for it, its own SQL,
# the pages that it asks for, and how often it comes in a pool of requests.
my %events = (
	nothing => sub { '', '', 0, 0.1 },
	'resident scans' => sub {
		my $pages = $_[0] < 2000 ? pick(300, 600) : pick(600, 1100);
		return reading($pages, 'i', "scan$pages"), scan($pages), $pages, pick(1, 3, 6);
	},
	'large scans' => sub { '', scan(5000), 5000, 0.2 },
	vacuum => sub { append($_[0]), "VACUUM (DISABLE_PAGE_SKIPPING) log;\n", $_[0], 0.3 },
	copy => sub { '', "COPY log FROM PROGRAM 'yes \$(printf %500s x) | head -n 400';\n", 400, 0.3 },
	'a time series' => sub {
		return append($_[0]),
		  append(50)
		  . "SELECT pg_relation_size('log') / 8192 AS size \\gset\n"
		  . reading(200, "greatest(:size - 1 + $_[0] / 2 * ln(1 - random()), 0)", 'log'), 250, 2;
	},
	truncation => sub { '', append(300) . reading(300, 'i', 'log') . "TRUNCATE log;\n", 600, 0.5 });

my @margins;

for my $case (cases(8))
{
	seed_case($case);
	my $buffers = pick(1009, 2003, 2003);
	my $batch_size = pick(1, 8, 64);
	my $loads = pick(1, 1, 2, 3);
	my %scenario = (warm_up => 'TRUNCATE log;', changes => $loads - 1, buffers => $buffers, seed => $case);
	my @names;

	for my $load (0 .. $loads - 1)
	{
		my @numbers = map { 3 * $load + $_ } 0 .. rand 3;
		my %pattern = map { $_ => [ pick(@PATTERNS), int $buffers * (0.3 + rand 1.2) / pick(1, scalar @numbers) ] } @numbers;
		my ($layout, $event) = (pick(sort keys %layouts), pick(sort keys %events));
		my ($prepare, $sql, $pages, $frequency) = $events{$event}->($buffers);
		my $rounds = 1 + int 36 / $loads * $frequency;
		my $steps = int 36 * $buffers / $loads / $rounds / @numbers;
		my $reads = join ' + ', map { 'probe_read(' . $layouts{$layout}->($_) . ')' } @numbers;
		my $choices = join ', ', map { 'floor(' . page_of(@{ $pattern{$_} }) . ")::int % $SHARE AS p$_" } @numbers;

		$scenario{load} .= $prepare . join '', map {
			"SELECT sum($reads) FROM (SELECT $choices FROM generate_series($_ * $steps, ($_ + 1) * $steps - 1) i OFFSET 0) p \\gset\n$sql"
		} 0 .. $rounds - 1;
		$scenario{requests} += $rounds * ($steps * @numbers + $pages);
		push @names, join(' with ', map { "@{ $pattern{$_} }" } @numbers) . " in $layout, and $event";
	}

	my $name = "case $case, $buffers buffers, batches of $batch_size, " . join '; then ', @names;
	my ($ours, $stock) = reads_no_more($node, \%scenario, $name, batch_size => $batch_size);
	my $points = 100 * ($ours->{reads} - $stock->{reads} - $scenario{changes} * $buffers / 2) / $scenario{requests};

	push @margins, [ $points, $ours->{reads} / $stock->{reads}, $name ];
}

diag sprintf 'on average, %.3f of the reads of stock; the worst, in points beyond what changes may cost:',
  sum(map { $_->[1] } @margins) / @margins;
diag sprintf '%+.2f, with %.3f of the reads: %s', @$_ for grep { defined } (sort { $b->[0] <=> $a->[0] } @margins)[ 0 .. 2 ];

done_testing();
