# Whatever keeps probation from being used, the server runs without it, and the
# view says why.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ProbationTest;
use SweepTest;
use Test::More;

my $node = start_advised_node('main');

# The worker and the postmaster take their time, so wait for the code.
sub says
{
	my ($node, $code, $words, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $in_use = $code =~ /^(?:on|pays)$/ ? 't' : 'f';

	$node->poll_query_until('postgres', 'SELECT reason_code FROM clocksweep_batch_probation', $code);
	return like(probation($node, 'in_use, reason_code, reason'),
		qr/^$in_use\|$code\|.*(?:$words)/, "$name: $code");
}

sub until_it_pays
{
	read_pages($node, 35_000, $GAINS);
	return says($node, 'pays', 'reads', @_);
}

says($node, 'off', 'probation', 'by default');
is(probation($node, 'switches'), 0, 'nothing has switched');
set_and_reload($node, 'clocksweep_batch.probation', 'on');
says($node, 'on', 'probation', 'by a reload');
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
says($node, 'disabled', 'enabled', "with the server's sweep");
set_and_reload($node, 'clocksweep_batch.enabled', 'on');
says($node, 'on', 'probation', 'and with ours again');
is(probation($node, 'switches'), 3, 'each change of in_use is a switch');

set_and_reload($node, 'clocksweep_batch.probation', 'off');
read_pages($node, 20_000, '20000 + ' . page_of('window', 0.8 * $POOL));
set_and_reload($node, 'clocksweep_batch.probation', 'auto');
says($node, 'no_gain', 'reads', 'auto, on a sliding window');
until_it_pays('auto, on look-ups');

# With the worker stopped, only the sweep itself can let the verdict go.
$node->safe_psql('postgres', $PAUSE . 'SELECT probe_advance_hand(100 * 2000), probe_sweep(100)');
like(probation($node, 'in_use, reason_code'), qr/^f\|not_running$/, 'a verdict is good for only so many passes');
nothing_rests($node, 'then');
$node->safe_psql('postgres', $RESUME);
until_it_pays('once the worker goes on');

$node->safe_psql('postgres', $PAUSE);
says($node, 'not_running', 'advisor|worker', 'and for only so long');
nothing_rests($node, 'then');
$node->safe_psql('postgres', $RESUME);
until_it_pays('once the worker goes on');

set_and_reload($node, 'clocksweep_batch.advisor', 'off');
says($node, 'no_advisor', 'advisor', 'the advisor is turned off');
nothing_rests($node, 'then');
set_and_reload($node, 'clocksweep_batch.advisor', 'on');
until_it_pays('and on again');

# Its successor has seen nothing yet that would justify probation.
my $pid = worker_pid($node);
$node->safe_psql('postgres', "SELECT pg_terminate_backend($pid, 100000)");
like(probation($node, 'in_use, reason_code'), qr/^f\|(?:not_running|no_gain|waiting)$/, 'the worker is terminated');
worker_pid($node, $pid);
until_it_pays('its successor judges anew');

# Let the load turn against probation as soon as that comes into use.
$node->restart;
worker_pid($node);
$node->safe_psql(
	'postgres', qq{
DO \$\$ BEGIN
	WHILE NOT in_use FROM clocksweep_batch_probation LOOP
		PERFORM read_pages(ARRAY(SELECT floor($GAINS)::int FROM generate_series(1, 200) i));
	END LOOP;
END \$\$});
read_pages($node, 20_000, '20000 + ' . page_of('window', 0.8 * $POOL));
read_pages($node, 20_000, $GAINS);
says($node, 'waiting', 'wait', 'after a false start');

restart_with($node, 'max_worker_processes = 0');
read_pages($node, 30_000, $GAINS);
says($node, 'not_running', 'advisor|worker', 'the worker has no slot');

$node->safe_psql('postgres', 'ALTER SYSTEM RESET clocksweep_batch.advisor');
restart_with($node, 'clocksweep_batch.advisor = off');
says($node, 'no_advisor', 'advisor', 'the advisor was off from the start');

# Promise 7
set_and_reload($node, 'clocksweep_batch.probation', 'on');
restart_with($node, "shared_preload_libraries = 'faulty_sweep,clocksweep_batch'");
says($node, 'inactive', 'faulty_sweep', 'on, beside a rival');
restart_with($node, "shared_preload_libraries = ''");
says($node, 'inactive', 'shared_preload_libraries', 'on, but not preloaded');

$node->safe_psql('postgres', 'ALTER SYSTEM RESET ALL');
like(
	restart_with($node, "shared_preload_libraries = 'clocksweep_batch'\nclocksweep_batch.probation = always"),
	qr/WARNING:  invalid value for parameter "clocksweep_batch.probation"/,
	'a bad value draws a warning');
says($node, 'off', 'probation', 'and the default applies');
$node->stop;

my $stock = start_advised_node('stock', stock => 1, conf => 'clocksweep_batch.probation = on');
says($stock, 'inactive', 'patch', 'on, on a stock server');
set_and_reload($stock, 'clocksweep_batch.probation', 'auto');
read_pages($stock, 30_000, $GAINS);
says($stock, 'inactive', 'patch', 'auto, there, on a load that would gain');
is(probation($stock, 'switches'), 0, 'nothing has switched');

done_testing();
