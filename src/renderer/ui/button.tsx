import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button as AriaButton, type ButtonProps as AriaButtonProps } from 'react-aria-components/Button';
import { Tooltip, TooltipTrigger } from 'react-aria-components/Tooltip';
import { type CommandId, COMMANDS } from '../core/commands.ts';
import { useUi } from '../core/ui-controller.ts';
import { useIsAvailable } from '../core/use-commands.ts';
import styles from './button.module.css';
import { classes } from './classes.ts';
import { Keys } from './keys.tsx';

type Variant = 'plain' | 'primary' | 'quiet' | 'danger';

interface ButtonProps extends Omit<AriaButtonProps, 'children' | 'className'> {
  variant?: Variant;
  icon?: LucideIcon;
  className?: string | undefined;
  children?: ReactNode;
}

export function Button({
  variant = 'plain',
  icon: Icon,
  className,
  children,
  ...props
}: ButtonProps): ReactNode {
  return (
    <AriaButton
      {...props}
      className={classes(styles.button, styles[variant], !children && styles.square, className)}
    >
      {Icon && <Icon />}
      {children}
    </AriaButton>
  );
}

interface TipProps {
  label: string;
  command?: CommandId | undefined;
  placement?: 'bottom' | 'right';
  children: ReactNode;
}

export function Tip({ label, command, placement = 'bottom', children }: TipProps): ReactNode {
  return (
    <TooltipTrigger delay={500} closeDelay={0}>
      {children}
      <Tooltip className={styles.tip} placement={placement} offset={6}>
        {label}
        {command && <Keys command={command} />}
      </Tooltip>
    </TooltipTrigger>
  );
}

interface IconButtonProps extends ButtonProps {
  label: string;
  icon: LucideIcon;
  command?: CommandId;
}

export function IconButton({ label, command, ...props }: IconButtonProps): ReactNode {
  return (
    <Tip label={label} command={command}>
      <Button variant="quiet" aria-label={label} {...props} />
    </Tip>
  );
}

interface CommandButtonProps {
  command: CommandId;
  variant?: Variant;
  className?: string | undefined;
  showsKeys?: boolean;
  /** The button's text. Without it, the command's icon is shown. */
  children?: string;
}

/** A button for one of `COMMANDS`, shown only while that command is available. */
export function CommandButton({ command, showsKeys, children, ...props }: CommandButtonProps): ReactNode {
  const { commands } = useUi();
  const { icon, label } = COMMANDS[command];
  if (!useIsAvailable(command)) return null;
  const onPress = (): void => commands.run(command);
  if (!children)
    return (
      <IconButton {...props} icon={icon} label={label.replace('…', '')} command={command} onPress={onPress} />
    );
  return (
    <Button {...props} onPress={onPress}>
      {children}
      {showsKeys && <Keys command={command} />}
    </Button>
  );
}
