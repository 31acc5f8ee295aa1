# Every query of the example dashboard gets an answer from a real Prometheus
# that scrapes a real server, and a forecast with a caveat gets none.
# exporter.pl checks the figures of the panels about the hand.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use JSON::PP;
use MonitoringTest;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;
use Time::HiRes qw(time usleep);

my $node = start_advised_node('main', conf => "track_io_timing = on\nbgwriter_delay = 10ms");
my $instance = start_exporter($node);
my $dir = PostgreSQL::Test::Utils::tempdir;

append_to_file(
	"$dir/prometheus.yml", qq{
scrape_configs:
  - job_name: postgres
    scrape_interval: 1s
    static_configs: [{targets: ['$instance']}]
});
my $prometheus = serve($ENV{PROMTOOL} =~ s/promtool$/prometheus/r,
	"--config.file=$dir/prometheus.yml", "--storage.tsdb.path=$dir/data");

# Queries are for the time of the last scrape that we waited for.
my $scraped;

# The series that a query gives, as a hash of values by one of their labels.
sub ask
{
	my ($query, $label) = @_;
	my $answer = decode_json(http_get($prometheus, 'api/v1/query', query => $query, time => $scraped));

	die "$query: $answer->{error}" if $answer->{status} ne 'success';
	return { map { ($_->{metric}{ $label // '' } // '') => $_->{value}[1] } @{ $answer->{data}{result} } };
}

# Run SQL, and wait for a scrape that began after it.  Returns the time of that.
# While a statement runs the forecast has a caveat, so lock the exporter out.
sub scrape_after
{
	my ($sql) = @_;
	my $locker = $node->background_psql('postgres');

	$locker->query_safe('BEGIN; LOCK clocksweep_batch_forecast');
	$node->safe_psql('postgres', "$sql $SETTLE");
	$locker->quit;

	my $done = time;
	for (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
	{
		usleep(100_000);
		next unless http_get($prometheus, '-/ready') =~ /is Ready/;

		$scraped = time;
		my ($stamp) = values %{ ask("timestamp(clocksweep_batch_clock_buffers) > $done") };
		return $scraped = $stamp if $stamp;
	}
	die 'Prometheus does not scrape';
}

# What each query of a panel gives, with rates taken from an earlier scrape on.
sub panel
{
	my ($title, $from, $label) = @_;
	my $interval = int(1000 * ($scraped - $from) + 2) . 'ms';

	return map { ask($_, $label) } panel_queries($title, $instance, $interval);
}

# Today's pool holds a fifth of these pages.
my $uniform = 'random() * ' . 5 * $POOL;

my $learning = scrape_after(reading(3 * $POOL, $uniform));
scrape_after(reading($POOL, $uniform));

my ($lines) = panel('Reads with another pool', $learning, 'size_factor');
cmp_ok(ask('clocksweep_batch_forecast_reads_total', 'size_factor')->{2},
	'>', 0, 'while the advisor is learning, there is a forecast for a larger pool');
ok(!exists $lines->{2}, 'but its line has a gap');
ok((panel('Caveats', $learning, 'code'))[0]{learning}, 'and the cause is named');

scrape_after($PAUSE . unwatched(5 * $POOL, $uniform) . $RESUME);
my ($observed, @forecasts) = panel('Reads with probation', $learning);
is_deeply(\@forecasts, [ {}, {} ], 'after the worker was late, neither policy has a line');
cmp_ok($observed->{''}, '>', 0, 'but the observed reads have');

my $steady = scrape_after(
		reading(15 * $POOL, $uniform)
	  . "$SETTLE SELECT clocksweep_batch_reset_advice(), next_round();"
	  . reading(3 * $POOL, $uniform));
scrape_after(reading(6 * $POOL, $uniform));

is_deeply([ panel('Reads with another pool', $learning) ], [ {}, {}, {} ], 'a rate that spans a caveat is a gap too');
is_deeply([ panel('Caveats', $steady) ], [ {} ], 'once it has learnt, there is no caveat');

my ($rates) = panel('Reads with another pool', $steady, 'size_factor');
is(join(' ', sort keys %$rates), '0.5 0.75 1 1.25 1.5 2 3 4', 'and a line for each pool');
ok(abs($rates->{3} / $rates->{1} - 0.5) < 0.05, 'of which three times the pool has half the reads');

for my $title (grep { $_ ne 'Caveats' } map { $_->{title} } @{ dashboard()->{panels} })
{
	my @answers = panel($title, $steady) or die "\"$title\" has no query";

	# Its other two queries are for bounds; see below.
	splice @answers, 1 if $title eq 'Reads with another pool';

	is(scalar(grep { ($_->{''} // '') =~ /^[\d.e+-]+$/ } @answers),
		scalar @answers, "\"$title\": each query gives a number");
}

$node->safe_psql('postgres', qq{ALTER TABLE pages RENAME TO "a\\""\nb"});
scrape_after('');
is_deeply([ grep { $_ ne 'log' } map { keys %$_ } panel('Relations that would gain', $steady, 'relation') ],
	[qq{"a\\""\nb"}], 'the table that would gain is named, however it is spelt');
$node->safe_psql('postgres', qq{ALTER TABLE "a\\""\nb" RENAME TO pages});

scrape_after("SELECT add_pages('log', 2 * $POOL);" . reading(3 * $POOL, $uniform) . "VACUUM log;");
is( join(' | ', map { join ' ', sort keys %$_ } panel('Reads with another pool', $steady, 'size_factor')),
	'0.5 0.75 1 | 1.25 1.5 2 3 4 | ',
	"beside vacuum every pool keeps its line, and the larger ones' are upper bounds");

my ($variable) = grep { $_->{name} eq 'instance' } @{ dashboard()->{templating}{list} };
my ($metric, $label) = $variable->{query} =~ /^label_values\((\w+), (\w+)\)$/;
is_deeply([ keys %{ ask($metric, $label) } ], [$instance], 'the menu of servers has ours');

set_and_reload($node, 'clocksweep_batch.probation', 'on');
scrape_after(reading(3 * $POOL, 'random() * ' . 2 * $POOL));
is_deeply([ panel('Probation', $steady, 'code') ], [ { on => 1 } ], 'probation shows with its reason');
my ($proven) = panel('Proven pages', $steady);
ok(0 < $proven->{''} && $proven->{''} <= 1, "and its share of the pool: $proven->{''}");

done_testing();
