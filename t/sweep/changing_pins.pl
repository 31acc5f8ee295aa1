# A header changes between our reading it and our writing it, from 19 on even
# under the header's lock.  No pin and no usage count may be lost, whether the
# sweep is writing or the advisor's worker.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;
use Time::HiRes 'usleep';

plan skip_all => 'needs a server with injection points, from PostgreSQL 17 on'
  unless ($ENV{enable_injection_points} // '') eq 'yes';

# The advisor samples every page of so small a pool.
my $node = start_node('main',
	conf => "shared_buffers = 2003\nclocksweep_batch.batch_size = 1\n$QUIET");
$node->safe_psql('postgres',
	'CREATE EXTENSION injection_points; CREATE EXTENSION pg_buffercache');
sparse_table($node, 2);
restart_warm($node);

my ($other, $sweeper) = map { $node->background_psql('postgres') } 1 .. 2;

# Like wait_for(), but in a session that is open already.  A new one would use
# the catalogs, and so give the worker other headers to write to.
sub wait_quietly
{
	my ($query) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	until ($other->query_safe($query) eq 't')
	{
		die "timed out waiting for: $query" if time > $deadline;
		usleep(10_000);
	}
	return;
}

sub stop_at
{
	my ($point) = @_;

	$other->query_safe("SELECT injection_points_attach('clocksweep-$point', 'wait')");
	return;
}

# Once a process is stopped at the point, call some functions, and let it go on.
sub while_stopped_at
{
	my ($point, $calls) = @_;
	my $name = "'clocksweep-$point'";

	wait_quietly("SELECT count(*) = 1 FROM pg_stat_get_activity(NULL) WHERE wait_event = $name");
	$other->query_safe(
		"SELECT $calls, injection_points_detach($name), injection_points_wakeup($name)");
	return;
}

# There, give a buffer two more pins and a usage count, and drop one pin again.
sub interfere
{
	my ($point, $buffer, $usage) = @_;
	my $unpin =
	  server_major() < 19
	  ? "set_header($buffer, -1, $usage)"
	  : "lock_header($buffer), drop_pin($buffer), release_header($buffer)";

	while_stopped_at($point, "set_header($buffer, 2, $usage), $unpin");
	return;
}

# Move on to buffers that are empty, so that no one else wants their headers.
$sweeper->query_safe('SELECT probe_sweep(1800)');

for my $case ([ 'set-usage', 3, 'age' ], [ 'take', 0, 'take' ])
{
	my ($point, $usage, $verb) = @$case;
	my $buffer = status($node, 'next_victim_buffer');

	$other->query_safe("SELECT set_header($buffer, 0, $usage)");
	stop_at($point);
	$sweeper->query_until(qr/go\n/,
		"\\echo go\nSELECT (probe_victims(1))[1] AS victim \\gset\n");
	interfere($point, $buffer, $usage + 1);

	is( $sweeper->query_safe("SELECT :victim - $buffer, describe_header($buffer)"),
		'1|pins 1, usage ' . ($usage + 1),
		"a buffer that is pinned as the sweep is about to $verb it is left alone");
	$other->query_safe("SELECT set_header($buffer, -1, 0)");
}
$_->quit for $other, $sweeper;

restart_with($node, 'clocksweep_batch.advisor = on');
$other = $node->background_psql('postgres');
$other->query_safe("SELECT probe_read('pages', '{0,1}')");
my ($buffer, $witness) = split /\n/, $other->query_safe(
	"SELECT bufferid FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('pages')");

# Wait for the worker to change a buffer's count, and describe the header then.
sub once_changed
{
	my ($which, $usage) = @_;

	wait_quietly("SELECT describe_header($which) !~ 'usage $usage'");
	return $other->query_safe("SELECT describe_header($which)");
}

sub have_lowered
{
	my ($which) = @_;

	$other->query_safe("SELECT set_header($which, 0, 5)");
	return once_changed($which, 5);
}

# Clear all counts, and let a whole look go by.  The worker then has no write
# to make but those that we cause.
sub calm_down
{
	$other->query_safe('SELECT probe_set_usage(0)');
	have_lowered($witness) for 1 .. 2;
	return;
}

# The first round fills the session's caches, so its first stop may be early.
for my $round (1, 2)
{
	calm_down();
	stop_at('set-usage');
	$other->query_safe("SELECT set_header($buffer, 0, 5)");
	interfere('set-usage', $buffer, 5);
	is(once_changed($buffer, 5), 'pins 1, usage 4',
		"round $round: lowering a 5 keeps a pin that came meanwhile");
	$other->query_safe("SELECT set_header($buffer, -1, 0)");
}

# One tick makes the worker give the count back, and a second gets in its way.
calm_down();
have_lowered($buffer);
stop_at('set-usage');
$other->query_safe("SELECT set_header($buffer, 0, 3)");
interfere('set-usage', $buffer, 2);
is(once_changed($buffer, 2), 'pins 1, usage 3',
	'giving it back keeps a pin and a tick that came meanwhile');

# The same two writes, when the worker finds the header locked.
for my $case ([ 5, 4, 'lowering' ], [ 3, 4, 'giving back' ])
{
	my ($before, $after, $name) = @$case;
	my $pins = server_major() < 19 ? 2 : 1;

	# Hold the worker at the witness, so that it cannot come before the lock.
	calm_down();
	have_lowered($buffer);
	stop_at('set-usage');
	$other->query_safe("SELECT set_header($witness, 0, 5)");
	while_stopped_at('set-usage', "set_header($buffer, 1, $before), lock_header($buffer)");

	have_lowered($witness) for 1 .. 3;
	$other->query_safe("SELECT drop_pin($buffer)") if $pins == 1;
	is( $other->query_safe("SELECT describe_header($buffer)"),
		"pins $pins, usage $before, locked",
		"$name does not touch a locked header");

	$other->query_safe("SELECT release_header($buffer)");
	is(once_changed($buffer, $before), "pins $pins, usage $after", 'but follows once it is free');
	$other->query_safe("SELECT set_header($buffer, 1 - $pins, 0)");
}
$other->query_safe("SELECT set_header($buffer, -1, 0)");
$other->quit;

done_testing();
