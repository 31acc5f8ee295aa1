# When the example alerts begin and end.  The cases are in the YAML file.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'needs "make test-release" on a system with apt'
  unless $ENV{PROMTOOL};

command_ok([ $ENV{PROMTOOL}, qw(check rules examples/prometheus-rules.yaml) ],
	'the rules are valid');
command_ok([ $ENV{PROMTOOL}, qw(test rules t/release/060_alert_rules.yaml) ],
	'and fire when they should');

done_testing();
