# Whatever keeps probation from being used, the server runs without it, and the
# view says why.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use PostgreSQL::Test::Utils;
use ProbationTest;
use SweepTest;
use Test::More;

my $node = start_advised_node('main');

# The postmaster takes its time, so wait for the code.
sub says
{
	my ($node, $code, $words, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $in_use = $code eq 'on' ? 't' : 'f';

	$node->poll_query_until('postgres', 'SELECT reason_code FROM clocksweep_batch_probation', $code);
	return like(probation($node, 'in_use, reason_code, reason'),
		qr/^$in_use\|$code\|.*(?:$words)/, "$name: $code");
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

set_and_reload($node, 'clocksweep_batch.probation', 'auto');
is(probation($node, 'reason_code, switches'), 'on|3', 'auto is no change from on');

restart_with($node, 'clocksweep_batch.advisor = off');
says($node, 'on', 'probation', 'and needs no advisor');

# The logging collector follows a reload too, but has no shared memory.
restart_with($node, 'logging_collector = on');
my $collector = "SELECT pg_current_logfile() ~ 'reloaded'";
set_and_reload($node, 'clocksweep_batch.probation', 'on');
set_and_reload($node, 'log_filename', 'reloaded.log');
wait_for($node, $collector);
restart_with($node, 'logging_collector = off');
unlike(join('', map { slurp_file($_) } glob $node->data_dir . '/log/*'),
	qr/terminated by signal/, 'the logging collector lives through a reload');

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
is(probation($stock, 'switches'), 0, 'nothing has switched');

done_testing();
