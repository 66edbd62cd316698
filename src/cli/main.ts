#!/usr/bin/env node
import { Command } from 'commander';

await new Command('threadloom').description('Durable AI workflows in Slack and Discord').parseAsync();
