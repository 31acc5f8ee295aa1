# Debian's Prometheus exporter serves our example queries as a pg_monitor role,
# and the example alerts and the documented graphs are right about what it
# serves.  060_alert_rules.pl has the alerts' timing.
use strict;
use warnings FATAL => 'all';

use Cwd 'abs_path';
use DocBlocks;
use HTTP::Tiny;
use IPC::Run;
use JSON::PP;
use KnownLoad;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;
use Time::HiRes 'usleep';

plan skip_all => 'needs "make test-release" on a system with apt'
  unless $ENV{EXPORTER};

my $node = start_node('main', conf => "shared_buffers = 30011\nbgwriter_delay = 10ms");

# The role exists already, as the README of Debian's exporter makes it.
$node->safe_psql(
	'postgres', q{
CREATE USER prometheus;
ALTER USER prometheus SET search_path TO prometheus, pg_catalog;
CREATE SCHEMA prometheus AUTHORIZATION prometheus;
SELECT probe_sweep(30000)});
$node->safe_psql('postgres', doc_code('docs/monitoring.md', 'sql', 'pg_monitor'));

my $port = PostgreSQL::Test::Cluster::get_free_port();
my $log = "$PostgreSQL::Test::Utils::log_path/exporter.log";
local $ENV{DATA_SOURCE_NAME} = sprintf
  'host=%s port=%d dbname=postgres user=prometheus sslmode=disable',
  $node->host, $node->port;
my $exporter = IPC::Run::start(
	[
		'timeout', '--foreground', 5 * $PostgreSQL::Test::Utils::timeout_default, $ENV{EXPORTER},
		"--web.listen-address=127.0.0.1:$port",
		'--extend.query-path=examples/exporter-queries.yaml',
		'--disable-default-metrics', '--disable-settings-metrics'
	],
	'<', \undef, '>&', $log);

END { local $?; $exporter->kill_kill if $exporter }

# Wait until the port is open, and it is our exporter that has opened it.
my $attempts = 10 * $PostgreSQL::Test::Utils::timeout_default;
while (1)
{
	my ($pid) = (run_command([ 'ss', '-Hltnp', "sport = :$port" ]))[0] =~ /pid=(\d+),/;

	last if $pid && slurp_file("/proc/$pid/status") =~ /^PPid:\s*$exporter->{KIDS}[0]{PID}$/m;
	die "the exporter did not start; see $log"
	  unless $attempts-- && $exporter->pumpable;
	usleep(100_000);
}

# A hash of our series, by name and labels.  The first request may be spent on
# a connection that a restart has broken.
sub scrape
{
	my $page;

	$page = HTTP::Tiny->new(no_proxy => '127.0.0.1')
	  ->get("http://127.0.0.1:$port/metrics")->{content} for 1, 2;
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

# Test which alerts fire once a function has run.  Returns the new scrape.
sub alerts_after
{
	my ($action, $alerts, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $from = scrape();

	ref $action ? $action->() : $node->safe_psql('postgres', $action);
	my $to = scrape();
	promql_gives(
		$from, $to,
		'count by (alertname) (ALERTS{alertstate="firing"})',
		[ map { qq({alertname="Clocksweep$_"}) } @$alerts ],
		"$name: " . (@$alerts ? "@$alerts" : 'no alert'));
	return $to;
}

# Test a documented graph, which is known by a metric that it has.
sub graph_between
{
	my ($from, $to, $metric, $low, $high, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $graph = doc_code('docs/monitoring.md', 'promql', $metric);

	return promql_gives($from, $to, "count(($graph) >= $low <= $high)", ['{}'], $name);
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

	graph_between($from, $to, 'buffers_alloc', 1.9, 2.1, "$enabled: ticks per allocation");
	graph_between($from, $to, 'clock_buffers', 5.8, 6.2, "$enabled: seconds per pass");
	next if $enabled eq 'off';
	graph_between($from, $to, 'claims', 50, 64, 'ticks per claim');
	graph_between($from, $to, 'held_buffers', 0, 0.01, 'share of the pool waiting');
}

my $search = 'SELECT probe_set_usage(5), probe_sweep(1)';
$scrape = alerts_after($search, [], 'a bounded search');
cmp_ok(values_of($scrape, 'clock_bounded_sweeps_total'), '>', 0, 'which is counted');
alerts_after("SET clocksweep_batch.max_sweep_ticks = 0; $search",
	['SearchesStall'], 'an unbounded one');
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

alerts_after('CREATE SCHEMA other; ALTER EXTENSION clocksweep_batch SET SCHEMA other',
	['NotKnownActive'], 'the extension in another schema');
alerts_after('DROP EXTENSION clocksweep_batch', ['NotKnownActive'], 'the extension dropped');
alerts_after('CREATE EXTENSION clocksweep_batch', [], 'and created again');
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
alerts_after('SELECT', ['NotKnownActive'], 'a stock server');
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
$scrape = alerts_after($search, [], 'one that only observes a stall');
is(values_of($scrape, qw(pg_exporter_last_scrape_error clock_batched clock_server_patched)),
	'0|0|0', 'no query fails there');
is( join('|', map { $_ + 0 } split /\|/, values_of($scrape, 'advice_shared_buffers_bytes')),
	$node->safe_psql(
		'postgres',
		"SELECT string_agg(shared_buffers::text, '|' ORDER BY size_factor) FROM clocksweep_batch_advice"),
	'the advice has a series for each pool');

done_testing();
