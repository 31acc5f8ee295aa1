# Debian's Prometheus exporter serves our example queries as a pg_monitor role,
# and the example alerts and the dashboard's graphs are right about what it
# serves.  alert_rules.yaml has the alerts' timing.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use IPC::Run;
use JSON::PP;
use KnownLoad;
use MonitoringTest;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

command_ok([ $ENV{PROMTOOL}, qw(check rules examples/prometheus-rules.yaml) ], 'the rules are valid');
command_ok([ $ENV{PROMTOOL}, qw(test rules t/release/alert_rules.yaml) ], 'and fire when they should');

my $node = start_node('main', conf => "shared_buffers = 30011\nbgwriter_delay = 10ms");

# The role exists already, as the README of Debian's exporter makes it.
$node->safe_psql(
	'postgres', q{
CREATE USER prometheus;
ALTER USER prometheus SET search_path TO prometheus, pg_catalog;
CREATE SCHEMA prometheus AUTHORIZATION prometheus;
SELECT probe_sweep(30000)});
my $exporter = start_exporter($node);

# A hash of our series, by name and labels.  The first request may be spent on
# a connection that a restart has broken.
sub scrape
{
	my $page;

	$page = http_get($exporter, 'metrics') for 1, 2;
	return { $page =~ /^((?:clocksweep_batch|pg_exporter_last_scrape_error).*) (\S+)$/gm };
}

# The values of the series whose names and labels begin so, joined by "|".
sub values_of
{
	my ($scrape, @names) = @_;

	return join '|', map {
		my $name = $_;
		map { $scrape->{$_} } sort grep { /^(?:clocksweep_batch_)?$name\b/ } keys %$scrape
	} @names;
}

# Test that a query gives the listed series, each with the value 1, after the
# change from one scrape to another has gone on every minute for ten.
sub promql_gives
{
	my ($from, $to, $query, $expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $file = PostgreSQL::Test::Utils::tempdir . '/test.json';
	my @series = { series => 'up', values => '1x11' };

	for my $key (keys %{ { %$from, %$to } })
	{
		my ($old, $new) = map { $_->{$key} // '_' } $from, $to;

		push @series,
		  {
			series => $key,
			values => $key =~ /_total\b/ && "$old $new" !~ /NaN|_/ && $new >= $old
			? sprintf('%d+%dx11', $old, $new - $old)
			: $old . " $new" x 11
		  };
	}
	append_to_file(
		$file,
		encode_json(
			{
				rule_files => [ abs_path('examples/prometheus-rules.yaml') ],
				tests => [
					{
						interval => '1m',
						input_series => \@series,
						promql_expr_test => [
							{
								expr => $query,
								eval_time => '11m',
								exp_samples => [ map { { labels => $_, value => 1 } } @$expected ]
							}
						]
					}
				]
			}));
	my $output;
	return ok(IPC::Run::run([ $ENV{PROMTOOL}, 'test', 'rules', $file ], '>&', \$output), $name)
	  || diag $output;
}

# Test which alerts are pending or fire once a function has run.  Returns the new scrape.
sub alerts_after
{
	my ($action, $alerts, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $from = scrape();

	ref $action ? $action->() : $node->safe_psql('postgres', $action);
	my $to = scrape();
	promql_gives(
		$from, $to,
		'count by (alertname) (ALERTS)',
		[ map { qq({alertname="Clocksweep$_"}) } @$alerts ],
		"$name: " . (@$alerts ? "@$alerts" : 'no alert'));
	return $to;
}

# Test the graph of a panel of the dashboard.
sub graph_between
{
	my ($from, $to, $title, $low, $high) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($graph) = panel_queries($title, '', '5m');

	return promql_gives($from, $to, "count(($graph) >= $low <= $high)", ['{}'],
		"$title: from $low to $high");
}

# Catalog reads move the hand too, so the counters can only be bracketed.
my @columns = qw(allocations ticks claims);
my @before = split /\|/, status($node, join ',', @columns);
my $scrape = scrape();
my @after = split /\|/, status($node, join ',', @columns);

is(values_of($scrape, 'pg_exporter_last_scrape_error'), 0, 'no query failed');
is( values_of($scrape, qw(active buffers batch_size_limit clock_batched clock_server_patched)),
	'1|30011|64|1|1', 'gauges');
for my $i (0 .. $#columns)
{
	my $value = values_of($scrape, "$columns[$i]_total") || 0;

	ok(0 < $before[$i] && $before[$i] <= $value && $value <= $after[$i],
		"$columns[$i] is the view's");
}
isnt(values_of($scrape, $_), '', "$_ keeps its name")
  for qw(held_buffers abandoned_buffers max_passes_behind adoptions_total);

# Ten passes a minute
for my $enabled ('off', 'on')
{
	set_and_reload($node, 'clocksweep_batch.enabled', $enabled);
	publish_allocations($node);
	my $from = scrape();
	ten_passes($node);
	my $to = scrape();

	graph_between($from, $to, 'Ticks per allocation', 1.9, 2.1);
	graph_between($from, $to, 'Time of a pass', 5.8, 6.2);
	next if $enabled eq 'off';
	graph_between($from, $to, 'Ticks per claim', 50, 64);
	graph_between($from, $to, 'Share of the pool waiting', 0, 0.01);
}

my $search = 'SELECT probe_set_usage(5), probe_sweep(1)';
$scrape = alerts_after($search, [], 'a bounded search');
cmp_ok(values_of($scrape, 'clock_bounded_sweeps_total'), '>', 0, 'which is counted');
my $calm = $scrape;
$scrape = alerts_after("SET clocksweep_batch.max_sweep_ticks = 0; $search", ['Stalls'], 'an unbounded one');
graph_between($calm, $scrape, 'Stalls', 0.99, 1.01);
my $longest = $node->safe_psql('postgres', 'SELECT longest_ms / 1000 FROM clocksweep_batch_stalls');
graph_between($calm, $scrape, 'Longest search', $longest / 2, $longest * 2);
$node->safe_psql('postgres', 'SELECT probe_set_usage(0), clocksweep_batch_reset()');
alerts_after(
	sub {
		$node->psql(
			'postgres',
			"SELECT probe_unpin_all(), probe_sweep(0), probe_pin_all('{}'), probe_sweep(1);\n"
			  . 'SELECT probe_unpin_all()',
			on_error_stop => 0);
	},
	['AllPinned'],
	'a pool that is all pinned');

$scrape = alerts_after(sub { set_and_reload($node, 'clocksweep_batch.probation', 'on') }, [], 'probation is switched on');
like(join(' ', keys %$scrape), qr/probation_reason_info\{code="on"/, 'its reason is exported');
set_and_reload($node, 'clocksweep_batch.probation', 'off');

alerts_after('CREATE SCHEMA other; ALTER EXTENSION clocksweep_batch SET SCHEMA other',
	['NotKnownActive'], 'the extension in another schema');
alerts_after('DROP EXTENSION clocksweep_batch', ['NotKnownActive'], 'the extension dropped');
alerts_after("CREATE EXTENSION clocksweep_batch VERSION '1.1'", ['UpdatePending'], 'an old version');
alerts_after('ALTER EXTENSION clocksweep_batch UPDATE', [], 'and its update');
alerts_after(sub { $node->stop }, ['NotKnownActive'], 'the server down');

$node->start;
$node->safe_psql('postgres', 'ALTER SYSTEM RESET clocksweep_batch.enabled');
alerts_after(sub { restart_with($node, "shared_preload_libraries = ''") },
	['NotKnownActive'], 'the preload lost by mistake');
$scrape = alerts_after('SELECT', [], 'a server that never had it');
is(values_of($scrape, qw(active ticks_total clock_longest_sweep)),
	'0|NaN|NaN', 'what is not measured shows as such');
isnt(values_of($scrape, 'server_buffers_alloc_total'), '', 'and the allocations are counted');

# The runbook's rollback leaves the setting until after the restart.
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
is(values_of(scrape(), 'server_enabled'), 0, 'a rollback shows as switched off');
alerts_after(sub { $node->safe_psql('postgres', 'ALTER SYSTEM RESET ALL'); $node->restart },
	[], 'and once the settings are gone');
$node->stop;

# As an update does, put a stock server on the same data.
{
	local $ENV{PATH} = "$ENV{STOCK_PREFIX}/bin:$ENV{PATH}";

	$node->append_conf('postgresql.conf',
		"shared_preload_libraries = 'clocksweep_batch'\nclocksweep_batch.advisor = on");
	$node->start;
}
wait_for($node, 'SELECT count(*) > 0 FROM clocksweep_batch_forecast');
alerts_after('SELECT', ['NotKnownActive'], 'a stock server');
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
$scrape = alerts_after('SELECT', [], 'one that only observes');
is(values_of($scrape, qw(pg_exporter_last_scrape_error clock_batched clock_server_patched)),
	'0|0|0', 'no query fails there');
is( join('|', map { $_ + 0 } split /\|/, values_of($scrape, 'forecast_shared_buffers_bytes')),
	$node->safe_psql(
		'postgres',
		"SELECT string_agg(shared_buffers::text, '|' ORDER BY size_factor) FROM clocksweep_batch_forecast"),
	'the forecast has a series for each pool');
is( join(' ', values_of($scrape, 'forecast_trusted'), sort map { /caveat_info\{code="(\w+)"/ } keys %$scrape),
	'0|0|0|0|0|0|0|0 '
	  . $node->safe_psql(
		'postgres', q{SELECT string_agg(caveat_code, ' ' ORDER BY caveat_code COLLATE "C") FROM clocksweep_batch_forecast}),
	'each with its caveat');
is( join(' ', sort map { /^clocksweep_batch_verdict_info\{.*topic="(\w+)".*verdict="\w+"/ } keys %$scrape),
	'batches pool probation stalls writer',
	'each topic has its verdict');
like(values_of($scrape, 'verdict_basis_covered_percent'), qr/^[\d.]+(?:\|[\d.]+){4}$/, 'and what that rests on');
like(values_of($scrape, qw(writes_by_backends_per_second writes_by_writer_per_second)),
	qr/^\d[\d.e+-]*\|\d[\d.e+-]*$/, 'the writes are served');

alerts_after(sub { watched_stall($node) }, ['Stalls'], "a stall of the server's own sweep");

alerts_after(sub { restart_with($node, 'max_worker_processes = 0') },
	['AdvisorDown'], 'an advisor that has no slot');
alerts_after(sub { set_and_reload($node, 'clocksweep_batch.advisor', 'off') },
	[], 'and one that is off');

done_testing();
