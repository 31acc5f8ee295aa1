# The shell blocks of the documentation run: each page's as one script, in a
# fresh clone, with a patched server on PATH and a cluster to connect to.
use strict;
use warnings FATAL => 'all';

use DocBlocks;
use NewUser;
use Test::More;

# Goals that are interactive, or are long jobs in their own right, only have to
# exist.  Nothing may reach outside the clone.
my $prologue = <<'END';
make() {
	if [[ " $* " =~ \ (bench|deb|lint|psql|test|test-[a-z]+)\  ]]; then
		test -x "$(command make --dry-run "$@")"
	else
		command make "$@"
	fi
}
sudo() { echo 'a block with sudo needs a "test:" comment'; exit 1; }
set -x
END

my $prefix = own_server();
shell_ok('install', fresh_clone(), 'make install',
	PG_CONFIG => "$prefix/bin/pg_config");

for my $page (doc_pages())
{
	my @blocks = doc_blocks($page, 'sh');
	my $script = '';

	for my $block (@blocks)
	{
		shell_ok("$block->{where}: syntax", '.', 'bash -n <<<"$code"',
			code => $block->{code});
		Test::More->builder->skip("$block->{where} is run by $block->{elsewhere}")
		  if $block->{elsewhere};
		$script .= $block->{code} unless $block->{elsewhere} || $block->{step};
	}
	next if $script eq '';

	my $node = start_preloading($page =~ s/\W/_/gr, $prefix);
	$node->safe_psql('postgres', 'CREATE EXTENSION clocksweep_batch')
	  unless $script =~ /CREATE EXTENSION clocksweep_batch/i;

	shell_ok(
		"$page: commands", fresh_clone(), $prologue . $script,
		PATH => "$prefix/bin:/usr/bin:/bin",
		PGHOST => $node->host,
		PGPORT => $node->port,
		PGDATA => $node->data_dir,
		PGDATABASE => 'postgres');

	# The page may have restarted the server.
	$node->_update_pid(-1);
	$node->stop;
}

done_testing();
