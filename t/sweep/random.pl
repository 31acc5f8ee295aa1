# Random sessions drive the real sweep over random buffer headers, and a plain
# model of the server's clock says what must come of it.  Only the headers are
# believed, not the extension's counters.
use strict;
use warnings FATAL => 'all';

use List::Util qw(sum);
use SweepAudit;
use SweepTest;
use Test::More;

my $seed = seed_random();

# Nothing but the sessions may pin a buffer, hence the idle background writer.
my $node = start_audited_node(
	'main',
	conf => q{
max_connections = 6
superuser_reserved_connections = 0
max_worker_processes = 0
bgwriter_lru_maxpages = 0
checkpoint_timeout = 1d
clocksweep_batch.batch_size = 1
clocksweep_batch.max_sweep_ticks = 0
});
srand $seed;    # the choice of a port has drawn from it

my ($buffers, @sessions);

sub hand
{
	return $sessions[0]->query_safe("SELECT $HAND FROM clocksweep_batch_status");
}

# Let a session choose victims in a pool that looks like the picture (see
# swap_headers()).  Returns the picture afterwards, and the victims' indexes.
sub sweep
{
	my ($session, $picture, $count) = @_;
	my (undef, $victims, $after) = split /\|/, $session->query_safe(
		"SELECT swap_headers('$picture') IS NULL, probe_victims($count),
				swap_headers(repeat('0', $buffers))");

	return ($after, map { $_ - 1 } $victims =~ /\d+/g);
}

# The same for the model, which moves the given hand.
sub model_sweep
{
	my ($hand, $picture, $count) = @_;
	my @victims;

	while (@victims < $count)
	{
		my $buffer = $$hand++ % $buffers;
		my $header = substr $picture, $buffer, 1;

		next if $header ge 'a';
		if   ($header > 0) { substr($picture, $buffer, 1, $header - 1) }
		else               { push @victims, $buffer }
	}
	return ($picture, @victims);
}

sub random_pins
{
	my ($share) = @_;

	return map { $_ > 0 && rand() < $share } 0 .. $buffers - 1;
}

sub random_picture
{
	my (@pinned) = @_;
	my $usages = pick(1, 2, 6, 6);

	return join '', map { chr(ord($_ ? 'a' : '0') + rand $usages) } @pinned;
}

# Test that the sessions, taking turns, do exactly what the model does.
sub follows_model
{
	my ($hand, $name) = @_;
	my (@got, @expected);

	for (1 .. 15)
	{
		my @pinned = random_pins(pick(0, 0.1, 0.5, 0.9));
		my @task = (random_picture(@pinned), 1 + int rand 100);

		push @got, join ' ', sweep(pick(@sessions), @task);
		push @expected, join ' ', model_sweep(\$hand, @task);
	}
	return is_deeply(\@got, \@expected, $name);
}

# End a transaction, change a setting, or make way for a new session.
sub disturb
{
	my $i = int rand @sessions;
	my $flag = pick('on', 'off');

	if (rand() < 0.08)
	{
		$sessions[$i]->quit;
		$sessions[$i] = $node->background_psql('postgres');
	}
	$sessions[$i]->query_safe(
		'SET client_min_messages = error; '
		  . pick(
			'BEGIN', 'COMMIT', 'ROLLBACK',
			"SET clocksweep_batch.adaptive = $flag",
			"SET clocksweep_batch.abandon_at_xact_end = $flag",
			('SET clocksweep_batch.batch_size = ' . pick(2, 7, 33, 1024)) x 2));
	return;
}

# Sweep in batches until the hand is past a goal, then until no ticks wait.
# Each tick leaves a mark: it lowers a usage count or yields a victim.  So each
# unpinned buffer must bear as many marks as the hand has passed it.
sub loses_no_tick
{
	my ($goal, $name) = @_;
	my @pinned = random_pins(pick(0, 0.2));
	my @marks = (0) x $buffers;
	my $first = hand();
	my $step = sub {
		my ($session, $count) = @_;
		my $before = random_picture(@pinned);
		my ($after, @victims) = sweep($session, $before, $count);
		my $changed = $before ^ $after;

		$marks[$_]++ for @victims;
		$marks[ $-[0] ] +=
		  ord(substr $before, $-[0], 1) - ord(substr $after, $-[0], 1)
		  while $changed =~ /[^\0]/g;
	};

	$_->query_safe(
		'SET clocksweep_batch.batch_size = 1024; SET clocksweep_batch.adaptive = off'
	) for @sessions;
	for (my $steps = 0; $steps < 60 || hand() < $goal; $steps++)
	{
		disturb();
		$step->(pick(@sessions), 1 + int rand pick(3, $buffers / 20));
	}

	# Leave one new session to adopt the rest.  A stranded range shows below.
	$_->quit for @sessions;
	wait_until_alone($node);
	@sessions = ($node->background_psql('postgres'));
	my $end = hand() + 3 * $buffers;
	$step->($sessions[0], int($buffers / 2)) while hand() < $end;

	my @passed = (0) x $buffers;
	my $last = hand() - 1;
	$passed[ $_ % $buffers ] += !$pinned[ $_ % $buffers ] for $first .. $last;
	note sum(@marks) . " marks for ticks $first to $last";

	push @sessions, $node->background_psql('postgres') for 1 .. 2;
	return is_deeply(\@marks, \@passed, $name);
}

# Start with the hand three passes short of a boundary.
sub start_before
{
	my ($boundary) = @_;

	$node->append_conf('postgresql.conf',
			"shared_buffers = $buffers\n"
		  . 'test_sweep.first_tick = '
		  . ($boundary - 3 * $buffers));
	restart_warm($node);    # a real allocation would leave no mark
	@sessions = map { $node->background_psql('postgres') } 1 .. 3;
	return;
}

# The large pool has room for the largest batch.
for my $round (
	[ '2^32 ticks', 1300, 32 ],
	[ '2^53 ticks', 23000, 53 ],
	[ '2^32 passes', 1300, 32, 1 ])
{
	my ($where, $least, $bits, $in_passes) = @$round;

	$buffers = $least + int rand 1000;
	my $boundary = (1 << $bits) * ($in_passes ? $buffers : 1);

	start_before($boundary);
	cmp_ok(hand(), '<', $boundary - $buffers, "the hand is short of $where");
	loses_no_tick($boundary + $buffers,
		"$buffers buffers: batches walk each tick once, across $where");
	is( $sessions[0]->query_safe(
			'SELECT adoptions > 0 FROM clocksweep_batch_status'),
		't', 'and some were adopted');
	follows_model(hand(), 'then batches of 1 do what the model does');
	$_->quit for @sessions;
}

# The server's own sweep shows that the model is right.
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
@sessions = ($node->background_psql('postgres'));
follows_model($sessions[0]->query_safe('SELECT probe_reported_hand()'),
	"the server's own sweep does what the model does");
$sessions[0]->quit;

done_testing();
